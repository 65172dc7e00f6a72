package harness

import (
	"bytes"
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/memcheck"
)

// A Process is a copy of the file in the model, about to make its call. Its machine checks the heap.
type Process struct {
	Machine *machine.Machine
	State   *machine.State
	Bias    uint64
	Malloc  uint64
}

// A Starter returns the Process for an Entry, whose machine reports to an observer.
type Starter func(entry string, observer machine.Observer) (*Process, error)

// A prober tries calls concretely, in the model only. It makes them with the code that the copy would have.
type prober struct {
	*Process
	file  *elffile.File
	room  uint64 // for that code, and for the input, below the file. Its address is not biased.
	limit uint64 // of the work

	counted uint64 // the function whose blocks the run counts
	blocks  blockSet
}

type blockSet map[uint64]bool

// The parts of the room.
const (
	mallocSlot = 0
	inputAt    = pageSize
	codeAt     = inputAt + 1<<16
	roomSize   = 1 << 19
)

// newProber returns nil if the file does not start, which the search is to report.
func newProber(file *elffile.File, function string, start Starter) *prober {
	p := &prober{file: file, room: file.Segments[0].Addr&^(pageSize-1) - 2*roomSize}
	var err error
	if p.Process, err = start((&Call{Function: function}).Entry(), p); err != nil {
		return nil
	}
	p.Machine.Enter(p.State, func() {
		mem, at := p.Machine.Memory(), p.Bias+p.room
		mem.Map(memory.Region{Start: at, End: at + roomSize, Perm: memory.Read | memory.Write | memory.Execute})
		mem.Store(at+mallocSlot, wordSize, memory.Concrete(p.Malloc))
	})
	return p
}

// Edge implements machine.Observer.
func (p *prober) Edge(m *machine.Machine, from, to *machine.Unit) (again bool) {
	const mostAllocated, refused = 4 << 20, 1 << 62
	if p.Process == nil || from == nil {
		return true
	}
	if to.IR.Addr() == p.Malloc && m.Reg(ir.RDI).Bits > mostAllocated {
		m.SetReg(ir.RDI, memory.Concrete(refused)) // such an object would slow every run
	}
	addr := to.IR.Addr() - p.Bias
	if addr == p.counted && from.IR.Addr()-p.Bias-p.room < roomSize {
		p.blocks = blockSet{}
	}
	if p.blocks != nil && p.file.IsCode(addr) {
		p.blocks[addr] = true
	}
	return true
}

// allow bounds the next trials. That is by work and not by time, so that a guess can be repeated.
func (p *prober) allow(work uint64) { p.limit = p.Machine.Work() + work }

func (p *prober) isSpent() bool { return p.Machine.Work() > p.limit }

// A trial is what a call has done.
type trial struct {
	blocks  blockSet // that the function itself ran, with its callees
	isClean bool     // it returned, and made no error
	value   uint64
	after   *machine.State
}

// try makes a call with one value in all its symbolic bytes, and the first of each choice.
func (p *prober) try(call argument, fill byte) (t trial) {
	const mostInstructions = 400_000
	call = call.firstChoices()
	c := newCaller(&driver{assembler: assembler{base: p.room + codeAt}, file: p.file, malloc: callee{p.room + mallocSlot, true}})
	c.enter()
	c.emit("4889fb") // mov rbx, rdi
	c.build(call, 0)
	c.leave()
	if c.finish(); p.isSpent() || len(c.code) > roomSize-codeAt || call.input() > codeAt-inputAt {
		return t
	}
	const workToLift = 30 // a byte
	p.limit -= min(p.limit, workToLift*uint64(len(c.code)))
	state, at := p.State.Clone(), p.Bias+p.room
	p.Machine.Enter(state, func() {
		p.Machine.Memory().Write(at+inputAt, memory.Bytes{Data: bytes.Repeat([]byte{fill}, call.input())})
		p.Machine.Memory().Write(at+codeAt, memory.Bytes{Data: c.code})
	})
	p.counted, p.blocks = defined(p.file, call.function), nil
	t.after, t.value, t.isClean = p.Machine.Call(state, at+codeAt, mostInstructions, at+inputAt)
	t.blocks, t.isClean = p.blocks, t.isClean && t.after.Findings() == nil
	return t
}

// words returns those of the heap block that is a trial's value, or nil if that is none.
func (p *prober) words(t trial) (words []uint64) {
	const most = largestStructure / wordSize
	if !t.isClean {
		return nil
	}
	p.Machine.Enter(t.after, func() {
		mem := p.Machine.Memory()
		block, ok := memcheck.BlockAround(mem, t.value)
		for at := t.value; ok && at+wordSize <= block.Start+block.Capacity && len(words) < most; at += wordSize {
			word, _ := mem.LoadPlain(at, wordSize)
			words = append(words, word)
		}
	})
	return words
}

// hasAllocated reports whether a trial has left more blocks than the call itself has.
func (p *prober) hasAllocated(t trial, call argument) bool {
	live := func(s *machine.State) (count int) {
		p.Machine.Enter(s, func() {
			count = len(slices.DeleteFunc(memcheck.BlocksWithin(p.Machine.Memory(), 0, 1<<47), func(b memcheck.Block) bool { return !b.IsLive() }))
		})
		return count
	}
	own := 0
	call.firstChoices().has(func(a argument) bool {
		if a.isBlock() && a.kind != nested {
			own++
		}
		return false
	})
	return t.isClean && live(t.after) > live(p.State)+own
}

// text returns the short string that is a trial's value, or nil.
func (p *prober) text(t trial) []byte {
	const most = 16
	data, _ := p.file.Bytes(t.value-p.Bias, most)
	if text, _, isWhole := bytes.Cut(data, []byte{0}); t.isClean && isWhole && len(text) > 0 && !slices.ContainsFunc(text, func(b byte) bool { return b < ' ' || b > '~' }) {
		return text
	}
	return nil
}

// A reach is what a call runs on some plain inputs.
type reach struct{ clean, faulty blockSet }

func (p *prober) reachOf(call argument) reach {
	r := reach{blockSet{}, blockSet{}}
	for _, fill := range []byte{0, 1, 'a'} {
		if t := p.try(call, fill); t.isClean {
			maps.Copy(r.clean, t.blocks)
		} else {
			maps.Copy(r.faulty, t.blocks)
		}
	}
	return r
}

// gainOver counts the clean blocks that others lack.
func (r reach) gainOver(others []object) (gain int) {
	for addr := range r.clean {
		if !slices.ContainsFunc(others, func(o object) bool { return o.clean[addr] }) {
			gain++
		}
	}
	return gain
}

// compare goes by the blocks before a fault only if no run is clean: the fault may then be due to another argument.
func (r reach) compare(other reach) int {
	if len(r.clean)+len(other.clean) == 0 {
		return len(r.faulty) - len(other.faulty)
	}
	return len(r.clean) - len(other.clean)
}
