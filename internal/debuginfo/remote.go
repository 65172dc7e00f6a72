package debuginfo

import (
	"bytes"
	"debug/elf"
	"io"
	"math"

	"github.com/binexec/binexec/internal/elffile"
)

// OpenWith is Open for a file of another machine. It looks at no file of this one: the separate debug
// file is what separate returns, which is called only when that is needed.
func OpenWith(file *elffile.File, separate func() []byte) *Info {
	info := Open(file)
	info.separate = lazily(func() *elf.File {
		found, _ := elf.NewFile(bytes.NewReader(separate()))
		return found
	})
	return info
}

// SeparateFile returns the contents of the separate debug file, or nothing if there is none.
func (info *Info) SeparateFile() ([]byte, error) {
	if info.separate() == nil || info.separateContent == nil {
		return nil, nil
	}
	return io.ReadAll(io.NewSectionReader(info.separateContent, 0, math.MaxInt64))
}
