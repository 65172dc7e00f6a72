package printing

import (
	"bytes"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
)

// A use is what the code after a call does with its result.
type use uint8

const (
	ignored  use = iota // or only tested for failure
	returned            // on some path
	used
)

// isCountUsed reports whether the callers of the function that is being entered may act on its result.
func (l *library) isCountUsed(m *machine.Machine) bool {
	for f := m.CallStack(); f != nil; f = f.Caller {
		site := m.SiteOf(f.Return)
		u, known := l.uses[site]
		if !known {
			u = useAt(m.Memory().RegionAt(f.Return), site.Offset)
			l.uses[site] = u
		}
		if u != returned {
			return u == used
		}
	}
	return true
}

// useAt follows the code of a mapped file from an offset, until rax is read or overwritten.
func useAt(r *memory.Region, offset uint64) (worst use) {
	const mostBlocks = 32
	if r == nil || !r.HoldsFixedCode() {
		return used
	}
	code, starts := r.File.Data, []uint64{offset}
	follow := func(to uint64) {
		if !slices.Contains(starts, to) {
			starts = append(starts, to)
		}
	}
	for i := 0; i < len(starts); i++ {
		if i == mostBlocks || starts[i] >= uint64(len(code)) {
			return used
		}
		b := lift.Lift(code, 0, starts[i]+signTestSize(code[starts[i]:]), lift.Options{})
		touches := func(how ir.Kind) bool {
			return slices.ContainsFunc(b.Stmts, func(s ir.Stmt) bool { return s.Kind == how && s.Reg == ir.RAX })
		}
		switch exit := b.Exit; {
		case touches(ir.Get):
			return used
		case touches(ir.Put) || exit.Kind == ir.ExitCall:
		case exit.Kind == ir.ExitReturn:
			worst = returned
		case exit.Kind > ir.ExitBranch:
			return used
		case b.Stmts[exit.Target].Kind != ir.Const:
			// Most likely a tail call. If not, the twin makes up for it.
		default:
			if follow(b.Stmts[exit.Target].Literal); exit.Kind == ir.ExitBranch {
				follow(b.End)
			}
		}
	}
	return worst
}

// signTestSize returns the size of a leading `test eax, eax` that only a js or jns heeds, or zero.
func signTestSize(code []byte) uint64 {
	const test = "\x85\xc0"
	for _, jump := range [...]string{"\x78", "\x79", "\x0f\x88", "\x0f\x89"} {
		if bytes.HasPrefix(code, []byte(test+jump)) {
			return uint64(len(test))
		}
	}
	return 0
}
