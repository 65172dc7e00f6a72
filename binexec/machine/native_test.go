package machine

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

func awkwardNumber(random *rand.Rand) uint64 {
	switch random.IntN(5) {
	case 0:
		return 0
	case 1:
		return random.Uint64N(80) - 8
	case 2:
		return 1<<random.IntN(64) - random.Uint64N(2)
	}
	return random.Uint64() >> random.IntN(2) * uint64(random.IntN(64)|1) >> (32 * random.IntN(2))
}

// randomOp draws from few slots, so that they often coincide, with and without a register of their own.
func randomOp(random *rand.Rand) uop.Op {
	slots := []uint8{uint8(ir.RAX), uint8(ir.RDX), uint8(ir.RSI), uint8(ir.R9), ir.NumRegs, ir.NumRegs + 2, uop.Zero}
	slot := func() uint8 { return slots[random.IntN(len(slots))] }
	width := uint8(8) << random.IntN(4)
	op := uop.Op{
		Code: uop.Code(random.IntN(int(uop.Interleave) + 1)), D: slots[random.IntN(len(slots)-1)], A: slot(), B: slot(), C: slot(),
		Shift: uint8(random.IntN(64)), Flip: uint8(random.IntN(2)), Imm: awkwardNumber(random),
		Mask: [...]uint64{bv.Mask(width), bv.Mask(width), bv.Mask(uint8(1 + random.IntN(64))), awkwardNumber(random)}[random.IntN(4)],
	}
	if op.Code >= uop.Binary {
		op.Shift, op.Mask, op.Inst = width, bv.Mask(width), uint8(bv.Add)+uint8(random.IntN(int(bv.Slt)))
	}
	switch {
	case op.Code == uop.Unary:
		op.Inst = uint8(bv.Not) + uint8(random.IntN(int(bv.ByteSwap-bv.Not)+1))
	case op.Code == uop.Interleave:
		op.Shift = min(width, 32)
	case op.Code == uop.Packed && random.IntN(2) == 0:
		op.B, op.Imm = uop.Zero, random.Uint64N(70)*(^uint64(0)/bv.Mask(width))
	case op.Code == uop.Slt && random.IntN(2) == 0:
		op.Shift = 64 - width
	}
	return op
}

// The lifter makes only some of the combinations of operands that the operations allow.
func TestGeneratedCodeAgreesWithTheInterpreterOnRandomOperations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	machines := [...]*Machine{New(Config{Code: NewCode(nil), Compiling: CompileNever}), New(Config{Code: NewCode(nil), Compiling: CompileAlways})}
	for range 300_000 {
		first, second, branch := randomOp(random), randomOp(random), randomOp(random)
		if random.IntN(8) == 0 {
			first.Code, second.Code, second.C = uop.Eq+uop.Code(random.IntN(3)), uop.Select, first.D
		}
		branch.Code = uop.BranchEq + uop.Code(random.IntN(4))
		u := &Unit{IR: &ir.Block{Insts: []uint64{1}, End: 2}, ops: []uop.Op{first, second, branch}, target: 3}
		var before [ir.NumRegs + 3]uint64
		for _, slot := range []uint8{first.A, first.B, first.C, second.A, second.B, second.C, branch.A, branch.B} {
			if slot != uop.Zero {
				before[slot] = awkwardNumber(random)
			}
		}
		var halts [2]halt
		for i, m := range machines {
			copy(m.slots[:], before[:])
			_, halts[i], _ = m.interpret(&block{ops: &u.ops[0], unit: u, count: 1, end: 2}, 1)
		}
		for r, want := range machines[0].slots[:ir.NumRegs] {
			if got := machines[1].slots[r]; got != want || halts[0] != halts[1] {
				t.Fatalf("%+v on %#x, %#x: %v = %#x and %v, want %#x and %v", u.ops, before[:ir.R10], before[ir.NumRegs:], ir.Reg(r), got, halts[1], want, halts[0])
			}
		}
	}
	if machines[1].compiler.cache == nil {
		t.Error("nothing was compiled")
	}
}

// randomPair returns the operations for the halves of a vector, or nearly. It may use the address of an access.
func randomPair(random *rand.Rand, access uop.Op) []uop.Op {
	slots := []uint8{uint8(ir.Vector(0, 0)), uint8(ir.Vector(0, 1)), uint8(ir.Vector(1, 2)), uop.FirstVectorTemporary, uop.Zero}
	slot := func() uint8 { return slots[random.IntN(len(slots))] }
	low := randomOp(random)
	low.D, low.A, low.B, low.C = slots[random.IntN(len(slots)-1)], slot(), slot(), uop.Zero
	if random.IntN(2) == 0 && low.Code < uop.Binary {
		low.Code, low.Imm, low.Mask = uop.Code(random.IntN(int(uop.ShrImm)+1)), low.Imm*random.Uint64N(2), ^uint64(0)
	}
	upper := func(slot uint8) uint8 { return slot + uint8(bv.Bool(slot != uop.Zero)) }
	high := low
	high.D, high.A, high.B = upper(low.D), upper(low.A), upper(low.B)
	switch random.IntN(8) {
	case 0, 1:
		access.Code, access.D = uop.Load64, low.D
	case 2:
		access.Code, access.C = uop.Store64, low.A
	case 3:
		lane := uint8(8) << random.IntN(4)
		return []uop.Op{
			{Code: uop.SignBits, D: ir.NumRegs + 1, A: high.A, B: uop.Zero, C: uop.Zero, Shift: lane},
			{Code: uop.SignBits, D: ir.NumRegs + 6, A: low.A, B: uop.Zero, C: uop.Zero, Shift: lane},
			{Code: uop.Concat, D: uint8(ir.R10), A: ir.NumRegs + 1, B: ir.NumRegs + 6, C: uop.Zero, Shift: 64 / lane, Imm: bv.Mask(64 / lane), Mask: bv.Mask(128 / lane)},
		}
	case 4:
		return []uop.Op{high}
	default:
		return []uop.Op{low, high}
	}
	second := access
	second.D, second.C, second.Imm = upper(access.D), upper(access.C), access.Imm+8
	return []uop.Op{access, second}
}

// randomAccesses returns operations that move pointers, load and store near them, and compute on vectors.
func randomAccesses(random *rand.Rand) (ops []uop.Op) {
	pointers := []uint8{uint8(ir.RSP), uint8(ir.R9), uint8(ir.FlagA), ir.NumRegs}
	values := []uint8{uint8(ir.RAX), uint8(ir.R10), ir.NumRegs + 1, uop.Zero}
	pick := func(slots []uint8) uint8 { return slots[random.IntN(len(slots))] }
	for i := range 1 + random.IntN(10) {
		op := uop.Op{Code: uop.AddImm, A: pick(pointers[:1+random.IntN(4)]), B: uop.Zero, C: uop.Zero, Imm: random.Uint64N(40) - 20, Inst: uint8(i)}
		if random.IntN(6) == 0 {
			op.B, op.Shift = uint8(ir.RAX), uint8(random.IntN(2))
		}
		switch roll := random.IntN(32); {
		case roll >= 20:
			ops = append(ops, randomPair(random, op)...)
			continue
		case roll < 5:
			op.D, op.Mask = pick(pointers), ^uint64(0)
		case roll < 11:
			op.Code, op.D = uop.Load8+uop.Code(random.IntN(4)), pick(values[:3])
		case roll < 17:
			op.Code, op.C, op.Mask = uop.Store8+uop.Code(random.IntN(4)), pick(append(values, pointers...)), awkwardNumber(random)
		case roll < 18:
			op.Code = uop.SetFlags
		case roll < 19:
			op.D, op.Mask = pick(values[:3]), 15
		default: // only Go does this one
			op.Code, op.D, op.Shift, op.Inst, op.Mask = uop.Unary, pick(values[:3]), 8, uint8(bv.Not), 0xff
		}
		ops = append(ops, op)
	}
	return append(ops, uop.Op{Code: uop.Jump})
}

// Accesses share look-ups, and cross the borders of chunks that are plain, marked, read-only or missing.
func TestGeneratedCodeAgreesWithTheInterpreterOnRandomAccessesAndVectors(t *testing.T) {
	const chunk, page = 1 << memory.ChunkBits, memory.PageSize
	random := rand.New(rand.NewPCG(2, 3))
	machines := [...]*Machine{New(Config{Code: NewCode(nil), Compiling: CompileNever}), New(Config{Code: NewCode(nil), Compiling: CompileAlways})}
	for _, m := range machines {
		m.resume(NewState(bareOS{}, nil, expr.Witness{}))
		m.mem.Map(memory.Region{Start: scratchAddr, End: scratchAddr + page, Perm: memory.Read | memory.Write})
		m.mem.Map(memory.Region{Start: scratchAddr + page, End: scratchAddr + 2*page, Perm: memory.Read})
		for _, at := range []uint64{2*chunk - 3, 3*chunk + 1, 4*chunk + 30} {
			m.mem.Watch(scratchAddr+at, 1, true)
		}
	}
	for range 50_000 {
		u := &Unit{IR: &ir.Block{Insts: []uint64{1}, End: 2}, ops: randomAccesses(random), target: 3}
		var before [ir.NumRegs + 7]uint64
		for slot := ir.FirstWide; int(slot) < len(before); slot++ {
			before[slot] = random.Uint64()
		}
		for _, slot := range []ir.Reg{ir.RSP, ir.R9, ir.FlagA, ir.NumRegs} {
			before[slot] = scratchAddr + chunk*[...]uint64{0, 1, 1, 2, 3, 4, 6, 6, 16, 17, 32}[random.IntN(11)] + random.Uint64N(80) - 40
		}
		before[ir.RAX], before[ir.R10], before[ir.NumRegs+1] = random.Uint64N(9), random.Uint64(), random.Uint64()
		var halts [2]halt
		var contents [2]memory.Bytes
		forks := random.IntN(20) == 0
		for i, m := range machines {
			if copy(m.slots[:], before[:]); forks {
				m.mem.Fork()
			}
			_, halts[i], _ = m.interpret(&block{ops: &u.ops[0], unit: u, count: 1, end: 2}, 1)
			contents[i], _ = m.mem.Read(scratchAddr, page)
		}
		if !slices.Equal(machines[0].slots[:ir.NumRegs], machines[1].slots[:ir.NumRegs]) || halts[0] != halts[1] || !bytes.Equal(contents[0].Data, contents[1].Data) {
			t.Fatalf("%+v on %#x: %v, want %v, or other registers or memory", u.ops, before, halts[1], halts[0])
		}
	}
}

const codeAddr = 0x1_0000

// startOn returns a state that runs some code, with rbx at a list of words.
func startOn(code string, words ...uint64) *State {
	return NewState(bareOS{func(m *Machine) {
		m.Memory().Map(memory.Region{Start: codeAddr, End: codeAddr + memory.PageSize, Perm: memory.Execute, File: &memory.File{Data: []byte(code)}})
		m.Memory().Map(memory.Region{Start: scratchAddr, End: scratchAddr + 16*scratchSize, Perm: memory.Read | memory.Write})
		list, _ := binary.Append(nil, binary.LittleEndian, words)
		m.Memory().Write(scratchAddr, memory.Bytes{Data: list})
		m.SetReg(ir.RBX, memory.Concrete(scratchAddr))
		m.SetReg(ir.RSP, memory.Concrete(scratchAddr+16*scratchSize))
		m.Jump(codeAddr)
	}}, nil, expr.Witness{})
}

func TestAGuestCannotReachTheHostFromGeneratedCode(t *testing.T) {
	const next = "\x48\x8b\x03\x48\x83\xc3\x08" // mov rax, [rbx]; add rbx, 8
	const harmlessData, harmlessCode = scratchAddr + 15*scratchSize, codeAddr
	canary := new(uint64(7))
	for name, c := range map[string]struct {
		code     string
		harmless uint64
	}{
		"store":  {next + "\x48\x89\x18\xeb\xf4", harmlessData}, // mov [rax], rbx; jmp back
		"load":   {next + "\x48\x8b\x08\xeb\xf4", harmlessData}, // mov rcx, [rax]; jmp back
		"jump":   {next + "\xff\xe0", harmlessCode},             // jmp rax
		"call":   {next + "\xff\xd0", harmlessCode},             // call rax
		"return": {next + "\x50\xc3", harmlessCode},             // push rax; ret
	} {
		m := New(Config{Code: NewCode(nil), Compiling: CompileAlways})
		m.Run(startOn("\xeb\xfe"), 10)
		host := []uint64{
			uint64(uintptr(unsafe.Pointer(canary))), uint64(uintptr(unsafe.Pointer(&m.slots))), uint64(m.compiler.compiled[0].code),
			0, 8, 1 << 8, ^uint64(0), c.harmless ^ 1<<63, c.harmless ^ 1<<40,
		}
		for _, wild := range host {
			words := make([]uint64, 100)
			for i := range words {
				words[i] = c.harmless
			}
			s := startOn(c.code, append(words, wild)...)
			if m.Run(s, 10_000); s.End().Kind != Killed || s.context.core[ir.RBX] != scratchAddr+8*101 || *canary != 7 {
				t.Errorf("%s at %#x: %+v after %d instructions", name, wild, s.End(), s.Instructions())
			}
		}
	}
	mappings, err := os.ReadFile("/proc/self/maps")
	if err != nil || !regexp.MustCompile(`r-xs.*binexec-code`).Match(mappings) || regexp.MustCompile(` .wx. `).Match(mappings) {
		t.Errorf("%v; the code is missing, or some mapping is writable and executable:\n%s", err, mappings)
	}
}

// trustedEdges counts the edges that are taken under trust, and wants to hear of each.
type trustedEdges map[ir.ExitKind]int

func (seen trustedEdges) Edge(m *Machine, from, _ *Unit) bool {
	if from != nil && m.mem.IsTrusted() {
		seen[from.IR.Exit.Kind]++
	}
	return m.mem.IsTrusted()
}

// The heap checks rely on this to see the allocator return.
func TestWhatWasPredictedWithoutTrustIsReportedUnderIt(t *testing.T) {
	const rounds, perRound = 100, 7
	// 1: mov rax, [rbx]; call rax; mov rax, [rbx+8]; jmp rax; at 12: nop; ret; at 14: jmp 1b
	s, seen := startOn("\x48\x8b\x03\xff\xd0\x48\x8b\x43\x08\xff\xe0\x90\x90\xc3\xeb\xf0", codeAddr+12, codeAddr+14), trustedEdges{}
	m := New(Config{Code: NewCode(nil), Observer: seen})
	m.Run(s, perRound*firstCompiling)
	m.Enter(s, func() { m.mem.Trust(true) })
	m.Run(s, perRound*rounds)
	if want := (trustedEdges{ir.ExitCall: rounds, ir.ExitReturn: rounds, ir.ExitJump: rounds}); !maps.Equal(seen, want) || m.compiler.cache == nil {
		t.Errorf("the observer has heard of %v, want %v", seen, want)
	}
}

func TestAnEndlessLoopInGeneratedCodeCanBeInterrupted(t *testing.T) {
	m := New(Config{Code: NewCode(nil), Compiling: CompileAlways})
	time.AfterFunc(10*time.Millisecond, m.Interrupt)
	if stop := m.Run(startOn("\xeb\xfe"), 1<<62); stop != OutOfBudget {
		t.Errorf("Run = %v", stop)
	}
}
