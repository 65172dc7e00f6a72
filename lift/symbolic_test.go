package lift_test

import (
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// A snippet is an operating system that runs some code with input bytes 0 to 15 in xmm0, and a constant in xmm1.
type snippet struct {
	code    string
	control [2]uint64
}

func (s snippet) Clone() machine.OS          { return s }
func (snippet) Syscall(m *machine.Machine)   { m.Finish(machine.End{Kind: machine.Exited}) }
func (snippet) InLibc(*machine.Machine) bool { return false }
func (snippet) Fault(m *machine.Machine, _ machine.Fault) {
	m.Finish(machine.End{Kind: machine.Killed})
}

func (s snippet) Start(m *machine.Machine) {
	const start = 0x10000
	text := &memory.File{Data: []byte(s.code + "\x0f\x05")}
	m.Memory().Map(memory.Region{Start: start, End: start + memory.PageSize, Perm: memory.Execute, File: text})
	for quarter, control := range s.control {
		m.SetReg(ir.Vector(0, quarter), memory.ValueOf(inputBytes(m.Exprs(), 0x0706050403020100+0x0808080808080808*uint64(quarter))))
		m.SetReg(ir.Vector(1, quarter), memory.Concrete(control))
	}
	m.Jump(start)
}

// inputBytes puts side by side the input bytes that the bytes of numbers name. 0x80 stands for zero.
func inputBytes(b *expr.Builder, numbers uint64) (word *expr.Expr) {
	for i := range 8 {
		part := b.Const(0, 8)
		if number := uint8(numbers >> (8 * i)); number != 0x80 {
			part = b.Input(uint32(number))
		}
		if word == nil {
			word = part
		} else {
			word = b.Concat(part, word)
		}
	}
	return word
}

func TestConcreteControlsLeavePlainMoves(t *testing.T) {
	for name, c := range map[string]struct {
		snippet
		want uint64 // the low quarter of xmm0
	}{
		"pshufb":       {snippet{"\x66\x0f\x38\x00\xc1", [2]uint64{0x0f_03_ff_08_08_71_80_0c}}, 0x0f_03_80_08_08_01_80_0c},
		"vpermilps":    {snippet{"\xc4\xe2\x79\x0c\xc1", [2]uint64{1<<32 | 3}}, 0x07060504_0f0e0d0c},
		"vpermd":       {snippet{"\xc4\xe2\x75\x36\xc0", [2]uint64{1<<32 | 2}}, 0x07060504_0b0a0908},
		"vpbroadcastb": {snippet{code: "\xc4\xe2\x79\x78\xc0"}, 0},
		"pmovzxbw":     {snippet{code: "\x66\x0f\x38\x30\xc0"}, 0x8003_8002_8001_8000},
		// pshufd xmm2, xmm0, 0x4e; vpblendvb xmm0, xmm0, xmm2, xmm1
		"vpblendvb": {snippet{"\x66\x0f\x70\xd0\x4e\xc4\xe3\x79\x4c\xc2\x10", [2]uint64{0x80_00_00_ff_ff_00_90_7f}}, 0x0f_06_05_0c_0b_02_09_00},
	} {
		m, state := machine.New(machine.Config{Code: machine.NewCode(nil)}), machine.NewState(c.snippet, nil, expr.NewWitness(make([]byte, 16)))
		if stop := m.Run(state, 100); stop != machine.Ended || state.End().Kind != machine.Exited {
			t.Fatalf("%s: stop %v, end %+v", name, stop, state.End())
		}
		m.Enter(state, func() {
			if got, want := m.Reg(ir.Vector(0, 0)).Expr(m.Exprs(), 64), inputBytes(m.Exprs(), c.want); !got.Same(want) {
				t.Errorf("%s gives %v, want %v", name, got, want)
			}
		})
	}
}
