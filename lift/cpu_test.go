package lift

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/ir/irtest"
	"github.com/binexec/binexec/lift/x86"
)

const (
	poolSize      = 1024
	trialsPerForm = 48
)

var faultSignals = [...]syscall.Signal{
	ir.FaultPage: syscall.SIGSEGV, ir.FaultProtection: syscall.SIGSEGV, ir.FaultDivide: syscall.SIGFPE,
	ir.FaultOpcode: syscall.SIGILL, ir.FaultBreakpoint: syscall.SIGTRAP, ir.FaultX87: syscall.SIGFPE, ir.FaultSIMD: syscall.SIGFPE,
}

func TestFormsAgainstCPU(t *testing.T)       { compareWithCPU(t, allForms(), 2*trialsPerForm, nil) }
func TestFlagReadersAgainstCPU(t *testing.T) { compareWithCPU(t, flagPairs(), trialsPerForm, nil) }
func TestRandomBlocksAgainstCPU(t *testing.T) {
	compareWithCPU(t, randomSequences(1500), trialsPerForm/4, nil)
}

func TestEveryOperationHasAForm(t *testing.T) {
	forms := allForms()
	h := buildHarness(t, forms)
	tested := map[x86asm.Op]bool{}
	for _, c := range machineExits {
		inst, _ := x86.Decode([]byte(c.code))
		tested[inst.Op] = true
	}
	for code := range disabledFeatures {
		inst, _ := x86.Decode([]byte(code))
		tested[inst.Op] = true
	}
	for i := range forms {
		var s step
		for addr, end := h.bounds(i); addr < end && h.text.decode(addr, &s) == nil; addr = s.next() {
			tested[s.inst.Op] = true
		}
	}
	for op, m := range meanings {
		isX87 := x86.Mnemonic(x86asm.Op(op))[0] == 'f' || x86asm.Op(op) == x86asm.EMMS // those have tests of their own
		if m != nil && !tested[x86asm.Op(op)] && !isX87 {
			t.Errorf("%s is lifted but has no form", x86.Mnemonic(x86asm.Op(op)))
		}
	}
}

// A BlockRun is a block of the suite that the reference evaluator has run to its end.
type BlockRun struct {
	Code          []byte
	Base          uint64
	Block         *Block
	Before, After *irtest.Machine
	Next          uint64
}

// EachBlockRun runs the suite against the CPU, for a test that cannot be in this package.
func EachBlockRun(t *testing.T, trials int, visit func(BlockRun)) {
	compareWithCPU(t, slices.Concat(allForms(), flagPairs()), trials, visit)
}

func compareWithCPU(t *testing.T, forms []form, trials int, visit func(BlockRun)) {
	features := cpuFeatures(t)
	forms = slices.DeleteFunc(forms, func(f form) bool { return f.needs != "" && !features[f.needs] })
	h, rng := buildHarness(t, forms), rand.New(rand.NewPCG(1, 2))
	var input wordStream
	input.put(poolSize)
	pool := make([]state, poolSize)
	for i := range pool {
		pool[i] = randomState(rng, h.memory())
		input.put(pool[i][:]...)
	}
	firstCase := len(input)
	for i, f := range forms {
		entry, _ := h.bounds(i)
		for range trials {
			index := rng.Uint64N(poolSize)
			start := pool[index]
			if f.prepare != nil {
				f.prepare(rng, &start)
			}
			input.put(entry, index)
			input.putChanges(&pool[index], &start)
		}
	}
	output, cases := h.run(t, input), input[firstCase:]
	for _, f := range forms {
		e := emulator{harness: h, form: f, rng: rng, blocks: map[uint64][]*Block{}, done: h.symbols["done"], memory: h.memory(), visit: visit}
		failed := false
		for range trials {
			entry, start := cases.get(), pool[cases.get()]
			cases.getChanges(&start)
			want := ending{output.get(), output.get(), start}
			output.getChanges(&want.state)
			if problem := e.compare(entry, &start, &want); problem != "" && !failed {
				t.Errorf("%s: %s", f.code, problem)
				failed = true
			}
		}
	}
}

// An emulator runs one form through the lifter.
type emulator struct {
	harness      *harness
	form         form
	rng          *rand.Rand
	blocks       map[uint64][]*Block // by address
	done, memory uint64
	visit        func(BlockRun) // may be nil
	undefined    flagSet        // as the lifter says, after the last run
}

// optionsFor returns those of a block that is to run on m, which now and then leave the mode open.
func optionsFor(rng *rand.Rand, m *irtest.Machine) Options {
	mode := FloatModeOf(m.Regs[ir.MXCSR], m.Regs[ir.X87Control])
	return Options{FlagOp: m.Regs[ir.FlagOp], FloatMode: pick(rng, mode, mode, mode, ir.AnyFloatMode)}
}

// blockAt shares blocks between options as far as they say that it can.
func (e *emulator) blockAt(addr uint64, opts Options) (*Block, error) {
	for _, block := range e.blocks[addr] {
		if (!block.ReadsFlags || block.FlagOp == opts.FlagOp) && block.SuitsFloatMode(opts.FloatMode) {
			return block, nil
		}
	}
	block := Lift(e.harness.text.code, e.harness.text.base, addr, opts)
	e.blocks[addr] = append(e.blocks[addr], block)
	return block, block.Validate()
}

// interruption returns a restart point at which to leave the block, or its length.
func (e *emulator) interruption(block *Block) int {
	if e.rng.IntN(2) == 0 && !e.form.atomic {
		for i := e.rng.IntN(len(block.Stmts) + 1); i < len(block.Stmts); i++ {
			if block.Stmts[i].IsRestartPoint() {
				return i
			}
		}
	}
	return len(block.Stmts)
}

func (e *emulator) run(addr uint64, got *ending) error {
	m := got.state.toMachine(e.memory)
	defer func() {
		got.state.fromMachine(m)
		e.undefined = flagSet(m.Regs[ir.FlagOp] >> 16)
	}()
	for range 1000 {
		block, err := e.blockAt(addr, optionsFor(e.rng, m))
		if err != nil {
			return fmt.Errorf("%w\n%v", err, block)
		}
		if e.visit != nil {
			e.show(block, m)
		}
		outcome := m.RunUntil(block, e.interruption(block))
		switch addr = outcome.Next; {
		case outcome.Kind == ir.ExitFault:
			got.signal, got.address = uint64(faultSignals[outcome.Fault]), addr
			if outcome.Fault == ir.FaultBreakpoint { // reported once the instruction is over
				got.address = block.End
			}
			return nil
		case outcome.Kind > ir.ExitReturn:
			return fmt.Errorf("unexpected exit\n%v", block)
		case addr == e.done:
			return nil
		}
	}
	return fmt.Errorf("still running at %#x", addr)
}

// compare describes how the lifted form differs from what the processor did.
func (e *emulator) compare(entry uint64, start *state, want *ending) string {
	got := ending{state: *start}
	if err := e.run(entry, &got); err != nil {
		return err.Error()
	}
	if got.signal != want.signal || got.address != want.address {
		return fmt.Sprintf("signal %d at %#x, want %d at %#x; registers %#x", got.signal, got.address, want.signal, want.address, start[:wordFlags+1])
	}
	undefined := e.form.undefined & e.undefined
	if want.signal != 0 {
		undefined = allFlags // those that are dead are not kept
		if strings.Contains(e.form.code, "dpp") {
			got.state[wordMXCSR] = want.state[wordMXCSR]
		}
	}
	got.state.forget(undefined)
	want.state.forget(undefined)
	if got.state == want.state {
		return ""
	}
	var problem strings.Builder
	for i := range start {
		if got.state[i] != want.state[i] {
			fmt.Fprintf(&problem, "word %d went from %#x to %#x, want %#x; ", i, start[i], got.state[i], want.state[i])
		}
	}
	return fmt.Sprintf("%.400sregisters %#x, xmm %#x, mxcsr %#x, memory %#x",
		&problem, start[:wordFlags+1], start[wordXMM:][:6], start[wordMXCSR], start[middleWord:][:2])
}

func (e *emulator) show(block *Block, before *irtest.Machine) {
	after := irtest.Machine{Regs: before.Regs}
	for _, r := range before.Memory {
		after.Memory = append(after.Memory, irtest.Region{Addr: r.Addr, Data: slices.Clone(r.Data)})
	}
	if outcome := after.Run(block); outcome.Kind <= ir.ExitReturn {
		e.visit(BlockRun{e.harness.text.code, e.harness.text.base, block, before, &after, outcome.Next})
	}
}
