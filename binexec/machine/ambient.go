package machine

import (
	"math/bits"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
)

// An ambient value is one that the model picks, and that a real machine could give otherwise: the time, say.
//
// Using one is a shortcut. The path goes on with the model's choice, and its exact state with that choice
// XOR fresh input bytes. So zeros in a witness stand for the model's choice, and a value on which
// nothing depends costs a search one more pass when it has run out of paths, but not its verdict.

// A Source names what an ambient value comes from, as the object of "depends on".
type Source string

// The sources that several packages draw on.
const (
	Clock          Source = "the clock"
	Randomness     Source = "random bytes"
	Processors     Source = "the number of processors"
	CurrentCPU     Source = "which processor runs the thread"
	CPUFeatures    Source = "the processor's features"
	cycleCounter   Source = "the cycle counter"
	noSource       Source = ""
	ambientBytes          = 1 << 16
	ambientBytesAt        = 64 // their first is a multiple of this
)

// Gap returns the reason of a gap that is due to the source.
func (source Source) Gap() string { return "a path depends on " + string(source) }

// AmbientEnd returns the first input byte that is free, after a shape's and those for ambient values.
func AmbientEnd(shapeSize int) uint32 { return firstAmbient(shapeSize) + ambientBytes }

func firstAmbient(shapeSize int) uint32 {
	return uint32(shapeSize+ambientBytesAt) &^ (ambientBytesAt - 1)
}

// An ambientRun is the input bytes that a path has given to one source in a row. It is immutable.
type ambientRun struct {
	source     Source
	start, end uint32
	first      uint32 // of all runs
	previous   *ambientRun
}

func (r *ambientRun) sourceOf(id uint32) Source {
	for ; r != nil; r = r.previous {
		if r.start <= id && id < r.end {
			return r.source
		}
	}
	return noSource
}

// A Dependence is the first decision of a path that an ambient value had a part in.
type Dependence struct {
	Source Source
	Site   Site
}

// VaryAmbient makes the paths from a state that has not started answer for all ambient values.
// Without it they only have the model's.
func (s *State) VaryAmbient(shapeSize int) {
	first := firstAmbient(shapeSize)
	s.ambient = &ambientRun{start: first, end: first, first: first}
}

// Dependence returns nil unless the path has decided something on an ambient value.
func (s *State) Dependence() *Dependence { return s.dependence }

// Departure returns the first source for which a witness of the path has another value than the model's, or "".
func (s *State) Departure(w expr.Witness) Source {
	if s.ambient != nil {
		for id := s.ambient.first; id < min(s.ambient.end, uint32(w.Len())); id++ {
			if w.Byte(id) != 0 {
				return s.ambient.sourceOf(id)
			}
		}
	}
	return noSource
}

// MayVary reports whether the path has a use for ambient values in memory.
func (s *State) MayVary() bool { return s.ambient != nil && !s.isConcrete && s.fidelity != approximate }

func (m *Machine) isAmbient(e *expr.Expr) bool {
	a := m.state.ambient
	return a != nil && e.MentionsFrom(a.first) && e.Footprint().Last < a.end
}

func (m *Machine) noteDependence(e *expr.Expr) {
	if s := m.state; s.dependence == nil && m.isAmbient(e) {
		s.dependence = &Dependence{s.ambient.sourceOf(e.Footprint().Last), m.SiteOf(m.pc)}
	}
}

// VariesAmbient reports whether ambient values are symbolic on the running path. It may fork.
func (m *Machine) VariesAmbient() bool { return m.state.MayVary() && !m.TakeAssumption() }

// Ambient returns the model's choice among the values from low to high. It may fork.
func (m *Machine) Ambient(source Source, value, low, high uint64) memory.Value {
	if !m.VariesAmbient() {
		return memory.Concrete(value)
	}
	return m.vary(source, value, low, high)
}

// AmbientBytes is like Ambient, for bytes that may have any value.
func (m *Machine) AmbientBytes(source Source, data []byte) memory.Bytes {
	out := memory.Bytes{Data: data}
	if len(data) == 0 || !m.VariesAmbient() {
		return out
	}
	if first, ok := m.allotAmbient(source, len(data)); ok {
		out.Sym = make([]*expr.Expr, len(data))
		for i, value := range data {
			out.Sym[i] = m.exprs.Xor(m.exprs.Input(first+uint32(i)), m.exprs.Const(uint64(value), 8))
		}
	}
	return out
}

// MarkAmbient says that a field in memory holds the model's choice among the values from low to high. It does
// not fork: the path takes its shortcut when it loads the field, which for most fields is never.
func (m *Machine) MarkAmbient(addr, size uint64, source Source, low, high uint64) {
	if !m.state.MayVary() {
		return
	}
	if v, ok := m.mem.Load(addr, size); ok && v.Sym == nil {
		if v = m.vary(source, v.Bits, low, high); v.Sym != nil {
			m.mem.Store(addr, size, memory.ValueOf(m.exprs.Extract(v.Sym, 0, uint8(8*size))))
		}
	}
}

// AmbientField is like Ambient, for a value that goes into memory. Like MarkAmbient it does not fork.
func (m *Machine) AmbientField(source Source, value, low, high uint64) memory.Value {
	if !m.state.MayVary() {
		return memory.Concrete(value)
	}
	return m.vary(source, value, low, high)
}

// AmbientChange returns bits that are zero in the model, for several fields in memory to share. Like MarkAmbient
// it does not fork. It returns nil on a path that has no use for them.
func (m *Machine) AmbientChange(source Source, width uint8) *expr.Expr {
	if !m.state.MayVary() {
		return nil
	}
	return m.exprs.Extract(m.vary(source, 0, 0, bv.Mask(width)).Expr(m.exprs, 64), 0, width)
}

// vary returns 64 bits.
func (m *Machine) vary(source Source, value, low, high uint64) memory.Value {
	b, width := m.exprs, uint8(bits.Len64(high|value|1))
	first, ok := m.allotAmbient(source, int(width+7)/8)
	if !ok {
		return memory.Concrete(value)
	}
	change := b.Input(first)
	for change.Width() < width {
		change = b.Concat(b.Input(first+uint32(change.Width()/8)), change)
	}
	chosen := b.Const(value, width)
	varied := b.Xor(b.Extract(change, 0, width), chosen)
	if low > 0 || high < bv.Mask(width) {
		varied = b.Select(b.Ule(b.Sub(varied, b.Const(low, width)), b.Const(high-low, width)), varied, chosen)
	}
	return memory.ValueOf(b.ZExt(varied, 64))
}

func (m *Machine) allotAmbient(source Source, count int) (first uint32, ok bool) {
	last := m.state.ambient
	if uint64(last.end-last.first)+uint64(count) > ambientBytes {
		m.Gap(source.Gap())
		return 0, false
	}
	run := ambientRun{source: source, start: last.end, end: last.end + uint32(count), first: last.first, previous: last}
	if source == last.source {
		run.start, run.previous = last.start, last.previous
	}
	m.state.ambient = &run
	return last.end, true
}

// Use is Settle for a value from memory, where MarkAmbient may have left it. It may fork.
func (m *Machine) Use(v memory.Value) memory.Value {
	if v.Sym != nil && m.isAmbient(v.Sym) && !m.VariesAmbient() {
		v = memory.ValueOf(m.exprs.Substitute(v.Sym, m.state.ambient.first, func(part *expr.Expr) *expr.Expr {
			if part.Op() == bv.Input {
				return m.exprs.Const(0, 8)
			}
			return nil
		}))
	}
	return m.Settle(v)
}
