package coredump

import (
	"os"
	"path"
	"path/filepath"

	"github.com/binexec/binexec/posixmodel/world"
)

// linkTo returns the link by which the process was executed, if that still leads to its
// program, and else the program. A multi-call program goes by the link's name.
func (d *Dump) linkTo(program, sysroot string) string {
	executed := cString(d.memory.bytes(d.auxv[atExecFn], world.MaxPath))
	name := path.Base(executed)
	file, err := os.Stat(program)
	if err != nil || name == filepath.Base(program) {
		return program
	}
	for _, link := range []string{filepath.Join(sysroot, path.Join("/", executed)), filepath.Join(filepath.Dir(program), name)} {
		if other, err := os.Stat(link); err == nil && os.SameFile(file, other) {
			return link
		}
	}
	return program
}
