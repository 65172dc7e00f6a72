package lift_test

import (
	"bytes"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
)

// A blockStart is an operating system that starts a state where the reference evaluator started a block.
type blockStart struct {
	snippet
	lift.BlockRun
	file *memory.File
}

func (s blockStart) Clone() machine.OS { return s }

func (s blockStart) Start(m *machine.Machine) {
	down := func(addr uint64) uint64 { return addr &^ (memory.PageSize - 1) }
	up := func(addr uint64) uint64 { return down(addr + memory.PageSize - 1) }
	m.Memory().Map(memory.Region{Start: down(s.Base), End: up(s.Base + uint64(len(s.Code))), Perm: memory.Execute, File: s.file})
	for _, r := range s.Before.Memory {
		m.Memory().Map(memory.Region{Start: down(r.Addr), End: up(r.Addr + uint64(len(r.Data))), Perm: memory.Read | memory.Write})
	}
	for _, r := range s.Before.Memory {
		m.Memory().Write(r.Addr, memory.Bytes{Data: r.Data})
	}
	for r, bits := range s.Before.Regs {
		m.SetReg(ir.Reg(r), memory.Concrete(bits))
	}
	m.Jump(s.Block.Addr())
}

func TestGeneratedCodeAgreesWithTheCPUOnEveryForm(t *testing.T) {
	m := machine.New(machine.Config{Code: machine.NewCode(nil), Compiling: machine.CompileAlways})
	var file *memory.File
	lift.EachBlockRun(t, 12, func(run lift.BlockRun) {
		if run.Block.FloatMode&ir.AnyFloatMode != 0 {
			return // a machine lifts for the mode that it has, and may then end the block elsewhere
		}
		if file == nil {
			file = &memory.File{Data: append(make([]byte, run.Base%memory.PageSize), run.Code...)}
		}
		s := machine.NewState(blockStart{BlockRun: run, file: file}, nil, expr.Witness{})
		m.Run(s, 1)
		m.Enter(s, func() {
			for r, want := range run.After.Regs {
				got := m.Reg(ir.Reg(r)).Bits
				if ir.Reg(r).IsRaised() { // only its exception flags count
					got, want = got&0x3f, want&0x3f
				}
				if got != want {
					t.Fatalf("%v = %#x, want %#x, from %#x after\n%v", ir.Reg(r), got, want, run.Before.Regs, run.Block)
				}
			}
			for _, r := range run.After.Memory {
				if got, _ := m.Memory().Read(r.Addr, uint64(len(r.Data))); !bytes.Equal(got.Data, r.Data) || s.PC() != run.Next {
					t.Fatalf("memory differs, or the next address %#x is not %#x, after\n%v", s.PC(), run.Next, run.Block)
				}
			}
		})
	})
}
