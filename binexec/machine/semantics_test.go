package machine

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/ir/irtest"
)

// bareOS starts a state as a test says, and ends it at any system call or fault.
type bareOS struct{ start func(m *Machine) }

func (os bareOS) Clone() OS              { return os }
func (os bareOS) Start(m *Machine)       { os.start(m) }
func (bareOS) Syscall(m *Machine)        { m.Finish(End{Kind: Exited, Status: m.Reg(ir.RDI)}) }
func (bareOS) InLibc(*Machine) bool      { return false }
func (bareOS) Fault(m *Machine, _ Fault) { m.Finish(End{Kind: Killed}) }

const (
	scratchSize = 2 * memory.PageSize
	scratchAddr = 0x4000_0000
)

// An experiment runs one block of real code on random registers.
type experiment struct {
	text   memory.Region
	addr   uint64
	before irtest.Machine
	// symbolic says which registers, and whether the memory around them, stem from the input.
	symbolic uint64
}

func randomRegisters(random *rand.Rand) (regs [ir.NumRegs]uint64) {
	for r := range regs {
		switch roll := random.IntN(8); {
		case r >= int(ir.FlagOp) && r < int(ir.FirstWide) || r >= int(ir.X87Control) && r <= int(ir.X87Tags), r >= int(ir.SystemFlags):
		case r == int(ir.RSP) || r == int(ir.FSBase) || roll < 4:
			regs[r] = scratchAddr + scratchSize/2 + 16*random.Uint64N(8)
		case roll < 6:
			regs[r] = random.Uint64N(20) - 3
		default:
			regs[r] = random.Uint64()
		}
	}
	regs[ir.FlagA], regs[ir.MXCSR], regs[ir.X87Control] = random.Uint64()&0x8d5, 0x1f80, 0x37f
	return regs
}

func (e *experiment) state() *State {
	var witness []byte
	for _, bits := range e.before.Regs {
		witness = binary.LittleEndian.AppendUint64(witness, bits)
	}
	scratch := memory.Bytes{Data: e.before.Memory[0].Data}
	witness = append(witness, scratch.Data[scratchSize/2:][:64]...)
	return NewState(bareOS{func(m *Machine) {
		m.Memory().Map(e.text)
		m.Memory().Map(memory.Region{Start: scratchAddr, End: scratchAddr + scratchSize, Perm: memory.Read | memory.Write})
		if e.symbolic&1 != 0 {
			scratch.Sym = make([]*expr.Expr, scratchSize)
			for i := range 64 {
				scratch.Sym[scratchSize/2+i] = m.Exprs().Input(uint32(8*ir.NumRegs + i))
			}
		}
		m.Memory().Write(scratchAddr, scratch)
		for r, bits := range e.before.Regs {
			v := memory.Concrete(bits)
			if isData := r < int(ir.FSBase) || r >= int(ir.FirstWide) && r < int(ir.X87Control); isData && e.symbolic>>(r%63+1)&1 != 0 {
				v.Sym = m.Exprs().Input(uint32(8 * r))
				for i := 1; i < 8; i++ {
					v.Sym = m.Exprs().Concat(m.Exprs().Input(uint32(8*r+i)), v.Sym)
				}
			}
			m.SetReg(ir.Reg(r), v)
		}
		m.Jump(e.addr)
	}}, nil, expr.NewWitness(witness))
}

func (e *experiment) check(t *testing.T, m *Machine, block *ir.Block) (completed bool) {
	want := irtest.Machine{Regs: e.before.Regs, Memory: []irtest.Region{{Addr: scratchAddr, Data: bytes.Clone(e.before.Memory[0].Data)}}}
	outcome := want.Run(block)
	if outcome.Kind > ir.ExitReturn {
		return false
	}
	s := e.state()
	for s.Instructions() < uint64(len(block.Insts)) || s.phase == jumping {
		if s.phase == jumping {
			m.Enter(s, m.resolveJump)
		} else if m.Run(s, 1) == Ended {
			t.Fatalf("symbolic %#x: the path ended at %#x in\n%s", e.symbolic, s.PC(), block)
		}
	}
	m.Enter(s, func() {
		for _, raised := range [...]ir.Reg{ir.SSERaised, ir.X87Raised} { // only the two slots together count
			m.SetReg(raised, memory.Concrete(m.Sample(m.Reg(raised))|m.Sample(m.Reg(raised.Flags()))))
			want.Regs[raised] |= want.Regs[raised.Flags()]
			m.SetReg(raised.Flags(), memory.Concrete(want.Regs[raised.Flags()]))
		}
		for r, wanted := range want.Regs {
			isFlags := r >= int(ir.FlagOp) && r <= int(ir.FlagC) // dead ones depend on where the block was split
			if got := m.Sample(m.Reg(ir.Reg(r))); got != wanted && (!isFlags || e.symbolic == 0) {
				t.Fatalf("symbolic %#x: %v = %#x, want %#x, after\n%s", e.symbolic, ir.Reg(r), got, wanted, block)
			}
		}
		scratch, _ := m.Memory().Read(scratchAddr, scratchSize)
		if !bytes.Equal(scratch.Eval(m.Evaluator(), s.Witness()), want.Memory[0].Data) || s.PC() != outcome.Next {
			t.Fatalf("symbolic %#x: memory differs, or the next address %#x is not %#x, after\n%s", e.symbolic, s.PC(), outcome.Next, block)
		}
	})
	return true
}

func libcText(t *testing.T) (memory.Region, []byte) {
	out, err := exec.Command("gcc", "-print-file-name=libc.so.6").Output()
	if err != nil {
		t.Fatal(err)
	}
	file, err := elffile.Open(strings.TrimSpace(string(out)))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range file.Segments {
		if s.Flags&elf.PF_X != 0 {
			code, _, _ := file.Code(s.Addr)
			size := uint64(len(code)) &^ (memory.PageSize - 1)
			return memory.Region{Start: 0x100_0000, End: 0x100_0000 + size, Perm: memory.Execute, File: &memory.File{Data: code}}, code[:size]
		}
	}
	t.Fatal("libc has no code")
	return memory.Region{}, nil
}

// The lifter's tests hold the reference evaluator against the CPU; this holds both interpreters, a walk and generated code against it.
func TestAllWaysToRunAgreeWithTheReferenceOnLibc(t *testing.T) {
	text, code := libcText(t)
	random := rand.New(rand.NewPCG(1, 2))
	lifted := NewCode(nil)
	m, compiling := New(Config{Code: lifted, Compiling: CompileNever}), New(Config{Code: lifted, Compiling: CompileAlways})
	walker := New(Config{Code: lifted, Compiling: CompileNever})
	walker.walk = &Walk{OnChoice: func(*Machine, Choice) {}, Patience: func(*Unit) int { return 2 }, Allowance: 1000}
	scratch := make([]byte, scratchSize)
	for i := 0; i < scratchSize; i += 8 {
		binary.LittleEndian.PutUint64(scratch[i:], randomRegisters(random)[ir.RAX])
	}
	checked := 0
	for addr := text.Start; addr < text.End; {
		block := lift.Lift(code, text.Start, addr, lift.Options{})
		e := experiment{text: text, addr: addr}
		addr = max(block.End, addr+1)
		if block.Exit.Kind == ir.ExitJump && len(block.Insts) > 16 && block.Stmts[block.Exit.Target].Literal == block.End {
			continue // cut for its length, so a restart would end elsewhere
		}
		e.before = irtest.Machine{Regs: randomRegisters(random), Memory: []irtest.Region{{Addr: scratchAddr, Data: scratch}}}
		if e.check(t, m, block) {
			e.check(t, compiling, block)
			checked++
			if checked%8 == 0 {
				e.symbolic = random.Uint64() & random.Uint64()
				e.check(t, m, block)
				walker.walk.Restart()
				e.check(t, walker, block)
			}
		}
	}
	if checked < 10_000 || len(compiling.compiler.compiled) < 10_000 {
		t.Errorf("only %d blocks ran to their end, and %d were compiled", checked, len(compiling.compiler.compiled))
	}
}
