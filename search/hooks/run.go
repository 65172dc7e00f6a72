package hooks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/linux"
)

// Excluded is the ending of the paths on which an assumption does not hold.
const Excluded = "excluded by a hook"

// A Misuse is the panic of a method of Path that is called wrongly. It ends the search with its text.
type Misuse string

func (m Misuse) Error() string { return string(m) }

func misuse(format string, args ...any) Misuse { return Misuse(fmt.Sprintf(format, args...)) }

// The panics that end only the path.
type (
	gap      string
	excluded struct{}
)

// A call is how a function was entered.
type call struct {
	arguments [argumentRegisters]memory.Value
	sp, to    uint64
}

// changes are what hooks have asked for, and the machine has yet to see.
type changes struct {
	registers  map[ir.Reg]memory.Value
	bytes      map[uint64]memory.Value
	taken      int // spare bytes
	assertions []string
	leave      func() // skips or jumps
}

func (s *Set) newPath(m *machine.Machine) *Path {
	return &Path{set: s, m: m, journal: JournalOf(m.State())}
}

// Spend counts work that a hook has done, in instructions.
func Spend(p *Path, work uint64) { p.m.Spend(work) }

// run runs hooks as one, and leaves others for the return of the function that is being entered.
func (p *Path) run(now, afterReturn []Hook) {
	const work = 200
	m, mem := p.m, p.m.Memory()
	m.LoseTrace() // so that no state is pruned on the word of this path
	m.Spend(work)
	if err := context.Cause(p.set.failed); err != nil {
		m.Abandon(err.Error())
		return
	}
	if guard := mem.OnTrespass; guard != nil { // what a hook touches is no error of the program
		mem.OnTrespass = func(uint64, uint64, memory.Perm) {}
		defer func() { mem.OnTrespass = guard }()
	}
	defer func() { p.conclude(recover()) }()

	for i := 0; i < len(now) && p.leave == nil; i++ {
		p.hook = &now[i]
		if err := p.hook.run(p); err != nil {
			p.fail(err)
			return
		}
	}
	if set := p.set; len(afterReturn) > 0 {
		p.hook = &afterReturn[0]
		entered := p.enteredCall()
		m.AwaitReturn(entered.to, entered.sp, func(m *machine.Machine) {
			returned := set.newPath(m)
			returned.returned = entered
			returned.run(afterReturn, nil)
		})
	}
	p.commit()
}

// enteredCall returns the call as the hooks of its entry have left it.
func (p *Path) enteredCall() *call {
	c := &call{sp: p.Reg("rsp").Concrete()}
	c.to = p.ReadInt(p.Reg("rsp"), 8).Concrete()
	for i := range c.arguments {
		r := machine.ArgumentRegister(i)
		v, isSet := p.registers[r]
		if !isSet {
			v = p.m.RawReg(r)
		}
		c.arguments[i] = v
	}
	return c
}

// conclude lets the machine's own panics pass.
func (p *Path) conclude(signal any) {
	switch signal := signal.(type) {
	case nil:
	case Misuse:
		p.fail(signal)
	case gap:
		p.journal.Stopped = fmt.Sprintf("%v %s", p.hook, signal)
		p.record()
		p.m.Abandon(p.journal.Stopped)
	case excluded:
		p.journal.Stopped, p.journal.IsExcluded = fmt.Sprintf("%v assumes what does not hold", p.hook), true
		p.record()
		p.m.Finish(machine.End{Kind: machine.Dropped, Reason: Excluded})
	default:
		panic(signal)
	}
}

// A PlacedError is one that says where in a hook it arose.
type PlacedError struct{ Text string }

func (e PlacedError) Error() string { return e.Text }

func (p *Path) fail(err error) {
	if is := p.set.IsHypothetical; is != nil && is(p.m.State()) {
		p.m.Finish(machine.End{Kind: machine.Dropped})
		return
	}
	if !errors.As(err, new(PlacedError)) {
		err = fmt.Errorf("%v: %w", p.hook, err)
	}
	p.set.fail(err)
	p.m.Abandon(err.Error())
}

func (p *Path) commit() {
	m := p.m
	p.record()
	for r, v := range p.registers {
		m.SetReg(r, v)
	}
	for _, addr := range slices.Sorted(maps.Keys(p.bytes)) {
		m.Memory().Store(addr, 1, p.bytes[addr])
	}
	if p.taken > 0 {
		m.OS().(*linux.Kernel).TakeSpare(p.taken)
	}
	if p.leave != nil {
		m.Charge(1) // or a jump to the hook's own place would use up no budget
		p.leave()
	}
}

// record keeps what the hooks have noted, which holds even if the path ends here.
func (p *Path) record() {
	p.m.State().SetJournal(p.journal)
	for _, message := range p.assertions {
		k := p.m.OS().(*linux.Kernel)
		incident := k.NewIncident(p.m, nil)
		incident.Assertion = message
		k.AddIncident(p.m, incident)
	}
}
