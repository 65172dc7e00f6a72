package coverage

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/cfgrecover/hostfile"
)

// SourcesFile lists the program's source files as they were in the run, in the format of sha256sum.
const SourcesFile = "sources.sha256"

// ReadSource returns a source file's content and its path without links. DWARF may name
// any file, so it returns no content unless that path looks like one of source code.
func ReadSource(name string) (data []byte, path string) {
	const largest = 8 << 20
	const extensions = ".c .h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .tcc .ipp .inl .inc .def .s .asm .y .yy .l .ll .m .mm " +
		".rs .go .zig .d .nim .swift .hs .ml .f .f90 .f95 .pas .pp .adb .ads"
	path, err := filepath.EvalSymlinks(name)
	if err != nil || !slices.Contains(strings.Fields(extensions), strings.ToLower(filepath.Ext(path))) {
		return nil, ""
	}
	data, _ = hostfile.Read(path, largest)
	return data, path
}

// digests returns the content of SourcesFile. The search's time is up, so a slow disk leaves out all but the first files.
func digests(names []string) (list []byte) {
	const leastFiles, allowedTime = 50, 150 * time.Millisecond
	deadline := time.Now().Add(allowedTime)
	for i, name := range names {
		if i >= leastFiles && time.Now().After(deadline) {
			break
		}
		if data, _ := ReadSource(name); len(data) > 0 {
			list = fmt.Appendf(list, "%x  %s\n", sha256.Sum256(data), oneLine(name))
		}
	}
	return list
}
