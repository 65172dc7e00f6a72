package chopped

import (
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/coverage"
)

// Needed tells the functions through which a call chain leads to one that has never run. To add to a
// test suite, the others are skipped. It is for one goroutine at a time.
type Needed struct {
	program *guest.Program
	covered *coverage.Set
	// unrun holds, for a function, one below it that had not run, or nil if there is none.
	unrun map[*cfg.Function]*cfg.Function
}

// NewNeeded follows a set as it grows.
func NewNeeded(program *guest.Program, covered *coverage.Set) *Needed {
	return &Needed{program: program, covered: covered, unrun: map[*cfg.Function]*cfg.Function{}}
}

// Holds reports whether the function at an address of a run is needed.
func (n *Needed) Holds(entry uint64) bool {
	module := n.program.ModuleAt(entry)
	f := module.Graph().FunctionAt(entry - module.Bias)
	unrun, known := n.unrun[f]
	if !known || unrun != nil && n.covered.Has(module.Bias+unrun.Addr) {
		unrun = n.unrunBelow(module, f)
		n.unrun[f] = unrun
	}
	return unrun != nil
}

// unrunBelow passes over functions that do not return: nearly all code may call one, to report an error.
func (n *Needed) unrunBelow(module *guest.Module, top *cfg.Function) *cfg.Function {
	seen := map[*cfg.Function]bool{top: true}
	for queue := []*cfg.Function{top}; len(queue) > 0; queue = queue[1:] {
		f := queue[0]
		if !n.covered.Has(module.Bias + f.Addr) {
			return f
		}
		for _, b := range f.Blocks {
			if callee := b.Callee; callee != nil && callee.Returns && callee.Import == "" && !callee.Chooses && !seen[callee] {
				seen[callee], queue = true, append(queue, callee)
			}
		}
	}
	return nil
}
