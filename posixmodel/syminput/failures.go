package syminput

import (
	"errors"
	"math"
	"slices"
	"syscall"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/posixmodel/world"
)

// Each failure that may happen has a slot of two input bytes: which of world.FallibleCalls
// fails, counted on from noFailure, and which of its uses.
const (
	slotSize  = 2
	noFailure = 0x80
)

func (p *parser) maxFail(operands []string) (err error) {
	if p.maxFailures > 0 {
		return errors.New("is given already; use it once")
	}
	if p.maxFailures, err = number("N", operands[0], mostFailures); err != nil {
		return err
	}
	p.failureSlots = uint32(len(p.roles))
	which := role{kind: choice, low: noFailure, high: noFailure + byte(len(world.FallibleCalls())), first: noFailure}
	for i := 0; i < p.maxFailures && err == nil; i++ {
		if _, err = p.allocate(1, which); err == nil {
			_, err = p.allocate(1, role{kind: choice, high: math.MaxUint8})
		}
	}
	return err
}

// MaxFailures returns how many system calls can be made to fail in one run.
func (s *Shape) MaxFailures() int { return s.maxFailures + len(s.failures) }

// Failure returns the error of a use of a system call, or zero if it goes ahead. The
// call is an index into world.FallibleCalls. It asks branch if that is open.
func (s *Shape) Failure(b *expr.Builder, branch func(cond *expr.Expr) bool, call, use int) syscall.Errno {
	fallible := world.FallibleCalls()[call]
	for _, f := range s.failures {
		if f.Call == fallible.Name && f.Index == use {
			return f.Errno
		}
	}
	fails := b.Bool(false)
	for i := 0; i < s.maxFailures && use <= math.MaxUint8; i++ {
		slot := s.failureSlots + uint32(i*slotSize)
		fails = b.Or(fails, b.And(b.EqConst(b.Input(slot), uint64(noFailure+1+call)), b.EqConst(b.Input(slot+1), uint64(use))))
	}
	if branch(fails) {
		return fallible.Errno
	}
	return 0
}

func (s *Shape) failuresOf(w expr.Witness) []world.Failure {
	failures, calls := slices.Clone(s.failures), world.FallibleCalls()
	for i := range s.maxFailures {
		slot := s.failureSlots + uint32(i*slotSize)
		call := int(w.Byte(slot)) - (noFailure + 1)
		if call < 0 || call >= len(calls) {
			continue
		}
		if f := (world.Failure{Call: calls[call].Name, Index: int(w.Byte(slot + 1)), Errno: calls[call].Errno}); !slices.Contains(failures, f) {
			failures = append(failures, f)
		}
	}
	return failures
}
