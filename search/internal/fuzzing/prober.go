package fuzzing

import (
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
)

// A prober runs an input once more, and notes what the program asks for.
type prober struct {
	*machine.Machine
	program *guest.Program
	asked
}

// asked is what one run has asked for. It is a linux.Listener.
type asked struct {
	Probe
	lacks  []world.Lack
	read   []int
	calls  []fallibleCall
	uses   map[string]int // by call
	result world.Result
}

// A fallibleCall is a use of a system call that could fail, and a hash of the calls that were open.
type fallibleCall struct {
	part  syminput.Part
	stack uint64
}

func (p *streamPart) newProber(w *engine.Worker) *prober {
	program, b := p.search.Program, &prober{program: p.search.Program, asked: asked{uses: map[string]int{}}}
	hooks := map[machine.Site][]machine.Hook{}
	for site, limited := range program.Comparisons() {
		hooks[site] = append(hooks[site], func(m *machine.Machine) { b.Note(m, limited) })
	}
	variables := program.VariableHooks(func(_ *machine.Machine, name string) { b.Lacks(world.Lack{Kind: world.LacksVariable, Name: name}) })
	for _, more := range [...]map[machine.Site]machine.Hook{variables, p.getopt.Hooks(program)} {
		for site, hook := range more {
			hooks[site] = append(hooks[site], hook)
		}
	}
	maps.Copy(hooks, p.search.Stubs)
	b.Machine = w.NewMachine(machine.Config{Code: p.search.Code, Hooks: hooks, Owner: &b.asked})
	return b
}

// Called implements linux.Listener.
func (a *asked) Called(m *machine.Machine, name string) {
	const mostUses, frames = 256, 8
	if a.uses[name] >= mostUses || !slices.ContainsFunc(world.FallibleCalls(), func(c world.FallibleCall) bool { return c.Name == name }) {
		return
	}
	call := fallibleCall{part: syminput.Part{Kind: syminput.FailingCall, Name: name, Number: uint16(a.uses[name])}}
	for frame, depth := m.CallStack(), 0; frame != nil && depth < frames; frame, depth = frame.Caller, depth+1 {
		call.stack = (call.stack ^ frame.Return) * 0x100000001b3
	}
	a.calls = append(a.calls, call)
	a.uses[name]++
}

// Lacks implements linux.Listener.
func (a *asked) Lacks(lack world.Lack) { a.lacks = world.AddLacks(a.lacks, lack) }

// Reads implements linux.Listener.
func (a *asked) Reads(offset int) {
	if !slices.Contains(a.read, offset) {
		a.read = append(a.read, offset)
	}
}

// probe returns what stays valid until the next one.
func (b *prober) probe(w *engine.Worker, stream Stream, m *member) *asked {
	const slack = 100_000
	clear(b.uses)
	b.asked = asked{uses: b.uses, Probe: Probe{isLenient: true}}
	if state := stream.Start(w, b.Machine, m.data); state != nil {
		b.Run(state, 2*m.instructions+slack)
		b.result = b.program.Result(b.Machine, state)
		b.Recycle(state)
	}
	return &b.asked
}
