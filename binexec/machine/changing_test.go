package machine

import (
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

const (
	// 1: add rdi, 1; inc qword [rip+7]; dec ecx; jg 1b; syscall; and data
	addingLoop          = "\x48\x83\xc7\x01\x48\xff\x05\x07\x00\x00\x00\xff\xc9\x7f\xf1\x0f\x05"
	stepAddr, addingFor = codeAddr + 3, 1000
)

func startAdding(m *Machine) *State {
	s := NewState(bareOS{func(m *Machine) {
		m.Memory().Map(memory.Region{Start: codeAddr, End: codeAddr + memory.PageSize, Perm: memory.Execute | memory.Write})
		m.Memory().Write(codeAddr, memory.Bytes{Data: []byte(addingLoop)})
		m.SetReg(ir.RCX, memory.Concrete(addingFor))
		m.Jump(codeAddr)
	}}, nil, expr.Witness{})
	m.Run(s, 4*100)
	return s
}

func TestStatesMayHoldDifferentCodeAtOneAddress(t *testing.T) {
	for _, compiling := range []Compiling{CompileNever, CompileAlways} {
		m := New(Config{Code: NewCode(nil), Compiling: compiling})
		snapshot := startAdding(m)
		for range 2 {
			states := []*State{snapshot.Clone(), snapshot.Clone(), snapshot.Clone()}
			for i, s := range states[1:] {
				m.Enter(s, func() { m.Memory().Store(stepAddr, 1, memory.Concrete(uint64(2+i))) })
			}
			for states[0].End().Kind == 0 {
				for _, s := range states {
					m.Run(s, 70)
				}
			}
			for i, s := range states {
				if got, want := s.End().Status.Bits, uint64(100+900*(1+i)); got != want {
					t.Errorf("with a step of %d the sum is %d, want %d", 1+i, got, want)
				}
			}
		}
	}
}

func TestARewoundStateHasItsOriginsCode(t *testing.T) {
	m := New(Config{Code: NewCode(nil), Compiling: CompileAlways})
	origin := NewOrigin(startAdding(m))
	for _, step := range []uint64{1, 2, 1, 1, 3, 3, 1} {
		s := m.Rewind(origin)
		if step != 1 {
			m.Enter(s, func() { m.Memory().Store(stepAddr, 1, memory.Concrete(step)) })
		}
		if m.Run(s, 1<<20); s.End().Status.Bits != 100+900*step {
			t.Errorf("with a step of %d the sum is %d", step, s.End().Status.Bits)
		}
	}
}

func TestCodeThatBecomesSymbolicEndsThePath(t *testing.T) {
	for addr, want := range map[uint64]string{stepAddr: "symbolic code", codeAddr + 12: "symbolic code", codeAddr + 17: ""} {
		var gap string
		m := New(Config{Code: NewCode(nil), Compiling: CompileAlways, OnGap: func(reason string, _ Site) { gap = reason }})
		s := startAdding(m)
		m.Enter(s, func() { m.Memory().Store(addr, 1, memory.ValueOf(m.Exprs().Input(0))) })
		if m.Run(s, 1<<20); gap != want || (s.End().Kind == Exited) != (want == "") {
			t.Errorf("a symbolic byte at %#x gives the gap %q and %+v", addr, gap, s.End())
		}
	}
}

type edgeCounter struct{ edges int }

func (c *edgeCounter) Edge(*Machine, *Unit, *Unit) bool { c.edges++; return false }

func TestDataBesideCodeLeavesItLinked(t *testing.T) {
	var c edgeCounter
	m := New(Config{Code: NewCode(nil), Compiling: CompileAlways, Observer: &c})
	s := startAdding(m)
	if m.Run(s, 1<<20); s.End().Status.Bits != addingFor || c.edges > 5 || m.Stats().SlowStatements > 0 {
		t.Errorf("%+v after %d edges and %+v", s.End(), c.edges, m.Stats())
	}
}
