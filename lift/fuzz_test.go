package lift_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/ir/irtest"
	"github.com/binexec/binexec/lift/uop"
	"github.com/binexec/binexec/testbins/support/fuzztest"
)

const codeAddr, dataAddr = 0x10000, 0x4000_0000

// FuzzLift decodes, lifts, validates, prints and compiles any bytes. It then holds the compiled block against the reference evaluator.
func FuzzLift(f *testing.F) {
	for i, code := range []string{
		"\x48\x39\xf7\x48\x0f\x4c\xc1\x48\x8b\x44\x24\x10\x72\x00", "\x55\x48\x89\xe5\xd3\xd0\x11\xc8\x48\xf7\xf9\xc9\xc3", "\xf3\xa6",
		"\x66\x0f\x38\x00\xc1\x66\x0f\x3a\x63\xc1\x0c\xf2\x0f\x58\x04\x24", "\xc4\xe2\x75\x36\xc0\xc4\xe2\x69\x90\x04\x88\xc4\xe2\xf3\xf5\xc2",
		"\xd9\xe8\xdb\x04\x24\xde\xf9\xd9\xfe\xdd\x1c\x24", "\x0f\xae\x24\x24\x9c\x9d", "\x62\xf1\x7c\x48\x10\x00",
	} {
		f.Add([]byte(code), uint16(0x340), uint64(i))
	}
	f.Fuzz(func(t *testing.T, code []byte, flagOp uint16, seed uint64) {
		fuzztest.Bounded(t, len(code), func() {
			if text, size := lift.Disassemble(code, codeAddr); text == "" || size < 1 || size > max(len(code), 1) {
				t.Fatalf("disassembled as %q, of %d bytes", text, size)
			}
			block := lift.Lift(code, codeAddr, codeAddr, lift.Options{FlagOp: uint64(flagOp), KeepFlags: seed&1 != 0})
			if err := block.Validate(); err != nil || block.String() == "" {
				t.Fatal(err)
			}
			uop.Compile(block)
			compareWithReference(t, code, randomMachine(seed))
		})
	})
}

// randomMachine returns one in which many words are small, or point into its memory.
func randomMachine(seed uint64) (m irtest.Machine) {
	random := rand.New(rand.NewPCG(seed, 0))
	word := func() uint64 {
		pointer := dataAddr + memory.PageSize/2 + 64*random.Uint64N(4)
		return []uint64{pointer, pointer, random.Uint64N(20) - 3, random.Uint64()}[random.IntN(4)]
	}
	for r := range ir.Reg(ir.NumRegs) {
		if r < ir.FSBase || r >= ir.FirstWide && r < ir.X87Control {
			m.Regs[r] = word()
		}
	}
	m.Regs[ir.RSP], m.Regs[ir.FlagA], m.Regs[ir.MXCSR], m.Regs[ir.X87Control] = dataAddr+memory.PageSize/2, word()&0x8d5, 0x1f80, 0x37f
	var data []byte
	for len(data) < memory.PageSize {
		data = binary.LittleEndian.AppendUint64(data, word())
	}
	m.Memory = []irtest.Region{{Addr: dataAddr, Data: data}}
	return m
}

// A prepared is an operating system that starts some code with given registers and memory.
type prepared struct {
	snippet
	before irtest.Machine
}

func (p prepared) Clone() machine.OS { return p }

func (p prepared) Start(m *machine.Machine) {
	m.Memory().Map(memory.Region{Start: codeAddr, End: codeAddr + memory.PageSize, Perm: memory.Execute, File: &memory.File{Data: []byte(p.code)}})
	m.Memory().Map(memory.Region{Start: dataAddr, End: dataAddr + memory.PageSize, Perm: memory.Read | memory.Write})
	m.Memory().Write(dataAddr, memory.Bytes{Data: slices.Clone(p.before.Memory[0].Data)})
	for r, bits := range p.before.Regs {
		m.SetReg(ir.Reg(r), memory.Concrete(bits))
	}
	m.Jump(codeAddr)
}

func compareWithReference(t *testing.T, code []byte, want irtest.Machine) {
	page := bytes.Repeat([]byte{0xeb}, memory.PageSize) // a jump, wherever the code ends
	copy(page, code)
	block := lift.Lift(page, codeAddr, codeAddr, lift.Options{})
	state := machine.NewState(prepared{snippet{code: string(page)}, want}, nil, expr.NewWitness(nil))
	m := machine.New(machine.Config{Code: machine.NewCode(nil)})
	stop := m.Run(state, 1)
	if outcome := want.Run(block); outcome.Kind > ir.ExitReturn || stop == machine.Ended || state.Instructions() != uint64(len(block.Insts)) {
		return // the machine's part in faults and restarts is tested with it
	}
	m.Enter(state, func() {
		for r, wanted := range want.Regs {
			if got := m.Sample(m.Reg(ir.Reg(r))); got != wanted && (r < int(ir.FlagOp) || r > int(ir.FlagC)) {
				t.Fatalf("%v = %#x, want %#x, after\n%s", ir.Reg(r), got, wanted, block)
			}
		}
		if got, _ := m.Memory().Read(dataAddr, memory.PageSize); !bytes.Equal(got.Data, want.Memory[0].Data) {
			t.Fatalf("memory differs after\n%s", block)
		}
	})
}
