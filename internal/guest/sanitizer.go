package guest

import (
	"fmt"

	"github.com/binexec/binexec/internal/elffile"
	"github.com/binexec/binexec/internal/sanitizer"
	"github.com/binexec/binexec/internal/shellword"
)

// refuseSanitizers explains why the model cannot run a build, before its runtime dies in the attempt.
func (p *Program) refuseSanitizers(name string) error {
	var files []*elffile.File
	for _, path := range append([]string{p.view.Program}, p.view.Libraries...) {
		if file, err := p.host.ELF(path); err == nil {
			files = append(files, file)
		}
	}
	if runtime := sanitizer.Find(files); runtime != nil {
		return fmt.Errorf("%s: was built with %s, which needs more addresses than the model has; use a build without it, since binexec checks memory itself. "+
			"Its cases can then be run on this one: binexec replay --fail-on crash --program %s OUT", name, runtime.Name, shellword.Quote(name))
	}
	return nil
}
