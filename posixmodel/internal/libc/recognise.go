package libc

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
)

// The probes' operands lie in a mapping of their own, one in each half.
const (
	scratch     = 0x2000_0000_0000
	scratchSize = 1024

	probeBudget = 20_000
	probeCount  = 200
)

// A probe is a call whose effect is known for each routine of a shape.
type probe struct {
	state   *machine.State
	args    [6]uint64 // a fourth of zero makes the fortified variants abort
	effects map[*Routine]effect
}

type effect struct {
	result uint64
	memory []byte
}

// A Recogniser tells string functions by what they do.
type Recogniser struct {
	// SignsSuffice says that the functions are the C library's, whose callers rely only on a comparison's sign.
	SignsSuffice bool

	m        *machine.Machine
	base     *machine.State
	routines map[shape][]*Routine
	probes   map[shape][]*probe
}

// NewRecogniser returns a recogniser that runs functions on m, in copies of a concrete
// process whose C library is set up.
func NewRecogniser(m *machine.Machine, process *machine.State, routines []*Routine) *Recogniser {
	r := &Recogniser{
		m: m, base: process.Clone(),
		routines: map[shape][]*Routine{}, probes: map[shape][]*probe{},
	}
	for _, routine := range routines {
		arguments := routine.shape & argumentsMask
		r.routines[arguments] = append(r.routines[arguments], routine)
	}
	m.Enter(r.base, func() {
		m.Memory().Map(memory.Region{Start: scratch, End: scratch + memory.PageSize, Perm: memory.Read | memory.Write})
	})
	return r
}

// Recognise returns the routine that a function agrees with on every probe, or nil.
func (r *Recogniser) Recognise(function uint64) *Routine {
	for _, arguments := range [...]shape{stringAndSize, twoStringsAndSize, stringCharacterAndSize} {
		suspects := slices.Clone(r.routines[arguments])
		for i := 0; i < probeCount && len(suspects) > 0; i++ {
			p := r.probe(arguments, i)
			after, result, ok := r.m.Call(p.state, function, probeBudget, p.args[:]...)
			if !ok {
				suspects = nil
				break
			}
			got := r.effectOn(after, func() uint64 { return result })
			suspects = slices.DeleteFunc(suspects, func(routine *Routine) bool { return !r.agrees(routine, p, got) })
		}
		if len(suspects) == 1 && r.leavesGlobals(function, r.probes[arguments]) {
			return suspects[0]
		}
	}
	return nil
}

// leavesGlobals tells a routine from a wrapper that also counts its calls or keeps its result.
func (r *Recogniser) leavesGlobals(function uint64, probes []*probe) bool {
	const tries, largestRegion = 20, 1 << 20
	globals := func(s *machine.State) (data []byte) {
		r.m.Enter(s, func() {
			for _, region := range r.m.Memory().Regions() {
				if region.Allows(memory.Write) && region.Start != scratch && region.Name != "[stack]" {
					content, _ := r.m.Memory().Read(region.Start, min(region.End-region.Start, largestRegion))
					data = append(data, content.Data...)
				}
			}
		})
		return data
	}
	before := globals(r.base.Clone())
	return !slices.ContainsFunc(probes[:min(tries, len(probes))], func(p *probe) bool {
		after, _, _ := r.m.Call(p.state, function, probeBudget, p.args[:]...)
		return !bytes.Equal(globals(after), before)
	})
}

func (r *Recogniser) agrees(routine *Routine, p *probe, got effect) bool {
	want, known := p.effects[routine]
	if !known {
		want = r.effectOn(p.state.Clone(), func() uint64 { return r.summarise(routine, p) })
		p.effects[routine] = want
	}
	if routine.shape&returnsInt != 0 {
		got.result = uint64(uint32(got.result))
		if r.SignsSuffice {
			got.result, want.result = sign(got.result), sign(want.result)
		}
	}
	return got.result == want.result && bytes.Equal(got.memory, want.memory)
}

func sign(result uint64) uint64 { return uint64(cmp.Compare(int32(result), 0)) }

func (r *Recogniser) summarise(routine *Routine, p *probe) uint64 {
	for i, arg := range p.args {
		r.m.SetReg(machine.ArgumentRegister(i), memory.Concrete(arg))
	}
	result, _ := routine.run(call{Machine: r.m, b: r.m.Exprs(), insists: true})
	return result.Bits
}

func (r *Recogniser) effectOn(s *machine.State, act func() uint64) (e effect) {
	r.m.Enter(s, func() {
		e.result = act()
		content, _ := r.m.Memory().Read(scratch, scratchSize)
		e.memory = content.Data
	})
	return e
}

// probe returns the i-th probe of a shape. Lengths and alignments vary so that every
// branch of a routine that works by words is taken; the first probes are short.
func (r *Recogniser) probe(arguments shape, i int) *probe {
	if i < len(r.probes[arguments]) {
		return r.probes[arguments][i]
	}
	const letters, half = "aaabbAcZz@\xe9\x01", scratchSize / 2
	pick := rand.New(rand.NewPCG(uint64(arguments), uint64(i))).IntN // alike whichever function is probed first
	length := func() int { return pick([...]int{24, 5, 40, 160}[i%4]) }
	content := make([]byte, scratchSize)
	for j := range content {
		content[j] = letters[pick(len(letters))]
	}
	left, right, size := pick(16), half+pick(16), length()
	if i%3 == 2 {
		right = half + left
	}
	if i%2 == 1 {
		copy(content[right:], content[left:left+length()])
	}
	content[left+length()], content[right+length()] = 0, 0
	if i%5 == 4 {
		copy(content[right:], content[left:left+half/2])
		content[right+pick(size+1)] ^= 'a' - 'A' // perhaps after the NUL
	}

	p := &probe{state: r.base.Clone(), effects: map[*Routine]effect{}}
	p.args[0], p.args[2] = scratch+uint64(left), uint64(size)
	switch arguments {
	case stringAndSize:
		p.args[1] = uint64(size)
	case twoStringsAndSize:
		p.args[1] = scratch + uint64(right)
	default:
		const absent = "\x00?"
		p.args[1] = uint64((letters + absent)[pick(len(letters+absent))])
	}
	content[half-2], content[half-1] = 0, byte(p.args[1]) // every search ends
	r.m.Enter(p.state, func() { r.m.Memory().Write(scratch, memory.Bytes{Data: content}) })
	r.probes[arguments] = append(r.probes[arguments], p)
	return p
}
