package coredump

import (
	"bytes"
	"os"
	"path"
	"path/filepath"

	"github.com/binexec/binexec/posixmodel/world"
)

// linkTo returns the link by which the process was executed, if that still leads to its
// program, and else the program. A multi-call program goes by the link's name.
func (d *Dump) linkTo(program, sysroot string) string {
	text := make([]byte, world.MaxPath)
	n, _ := d.memory.ReadAt(text, int64(d.auxv[atExecFn])) // the stack ends soon after it
	executed, _, _ := bytes.Cut(text[:n], []byte{0})
	name := path.Base(string(executed))
	file, err := os.Stat(program)
	if err != nil || name == filepath.Base(program) {
		return program
	}
	for _, link := range []string{filepath.Join(sysroot, path.Join("/", string(executed))), filepath.Join(filepath.Dir(program), name)} {
		if other, err := os.Stat(link); err == nil && os.SameFile(file, other) {
			return link
		}
	}
	return program
}
