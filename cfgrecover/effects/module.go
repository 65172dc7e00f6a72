package effects

import (
	"reflect"
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/libcspec"
)

// resultOf analyses f and all that it calls, callees first, until recursion brings nothing new.
func (a *Analysis) resultOf(f *cfg.Function) *function {
	work := a.unanalysed(f, nil)
	for ; len(work) > 0; work = work[1:] {
		next := work[0]
		old, result := a.functions[next.Index], a.analyse(next)
		if result.rounds = old.rounds + 1; old.rounds > 0 {
			result.absorb(&old.summary, old.rounds)
		}
		a.functions[next.Index] = result
		if reflect.DeepEqual(old.summary, result.summary) {
			continue
		}
		for _, caller := range a.callers[next.Index] {
			if a.functions[caller.Index].rounds > 0 && !slices.Contains(work[1:], caller) {
				work = append(work, caller)
			}
		}
	}
	return a.functions[f.Index]
}

// unanalysed appends the functions that f needs, in post-order, and gives each a summary that does nothing.
func (a *Analysis) unanalysed(f *cfg.Function, order []*cfg.Function) []*cfg.Function {
	if a.functions[f.Index] != nil {
		return order
	}
	a.functions[f.Index] = new(function)
	for _, b := range f.Blocks {
		if callee := calleeOf(b); callee != nil && !a.isOpaque(callee) {
			order = a.unanalysed(callee, order)
			a.callers[callee.Index] = append(a.callers[callee.Index], f)
		}
	}
	return append(order, f)
}

func (a *Analysis) isOpaque(f *cfg.Function) bool { return a.IsOpaque != nil && a.IsOpaque(f) }

// absorb adds what earlier rounds found, so that a summary only grows, and in the end stops.
func (s *summary) absorb(old *summary, rounds int) {
	const patience = 3
	s.returning.add(&old.returning)
	s.unwinding.add(&old.unwinding)
	s.loads.add(&old.loads)
	s.leakedGlobals.Add(old.leakedGlobals...)
	s.lentGlobals.Add(old.lentGlobals...)
	s.usedArgs |= old.usedArgs
	s.leakedArgs |= old.leakedArgs
	s.frameEscapes = s.frameEscapes || old.frameEscapes
	s.frameIsLent = s.frameIsLent || old.frameIsLent
	s.lendsToLibrary = s.lendsToLibrary || old.lendsToLibrary
	for i := range s.results {
		s.results[i] = widen(old.results[i], s.results[i], 64, nil)
	}
	if rounds >= patience {
		s.returning.widen(&old.returning.Places)
		s.returning.Reads.widen(&old.returning.Reads)
		s.unwinding.widen(&old.unwinding.Places)
		s.unwinding.Reads.widen(&old.unwinding.Reads)
		s.loads.widen(&old.loads)
	}
}

// A survey is what takes the whole module to find out.
type survey struct {
	escaped        Ranges // the data that an unknown pointer may point at
	lent           Ranges // the data that an argument may point at, which includes that
	callbacks      Set    // the globals that functions whose address is taken write and read
	lendsToLibrary bool
}

// maxSurveyBlocks keeps a survey to about a second. In a larger module, all data counts as escaped.
const maxSurveyBlocks = 30_000

func (a *Analysis) surveyed() *survey {
	if a.survey != nil {
		return a.survey
	}
	l, s := a.layout, new(survey)
	a.survey = s
	s.lendsToLibrary = slices.ContainsFunc(libcspec.CallbackSymbols(), func(name string) bool {
		_, isDefined := l.exportedNames[name]
		return isDefined
	})
	if len(l.graph.Blocks) > maxSurveyBlocks {
		s.escaped, s.lent, s.lendsToLibrary = l.writable, l.writable, true
		return s
	}
	s.escaped.Add(l.exported...)
	for _, addr := range l.graph.Pointees() {
		l.expose(&s.escaped, moduleAddress(int64(addr)))
	}
	exported := map[uint64]bool{}
	for _, r := range l.exportedNames {
		exported[uint64(r.Start)] = true
	}
	for _, f := range l.graph.Functions {
		if f.Import == "" {
			s.include(l, a.resultOf(f), f != l.graph.Main && (f.AddressTaken || exported[f.Addr]))
		}
	}
	s.lent.Add(s.escaped...)
	return s
}

func (s *survey) include(l *layout, f *function, isCallback bool) {
	s.escaped.Add(f.leakedGlobals...)
	s.lent.Add(f.lentGlobals...)
	s.lendsToLibrary = s.lendsToLibrary || f.lendsToLibrary
	if !isCallback {
		return
	}
	for _, effects := range []*Set{&f.returning, &f.unwinding} {
		s.callbacks.Globals.Add(effects.Globals...)
		s.callbacks.Reads.Globals.Add(effects.Reads.Globals...)
	}
	for _, v := range f.results {
		if v.roots&inModule != 0 {
			l.expose(&s.escaped, v)
		}
	}
}

// publish spells out what the flags of a set mean for its function's frame and for the module's data.
func (a *Analysis) publish(set *Set) *Set {
	f := a.resultOf(set.function)
	if set.Library && a.surveyed().lendsToLibrary {
		set.Escaped, set.Reads.Escaped, set.callsBack = true, true, true
	}
	if set.callsBack {
		set.Globals.Add(a.surveyed().callbacks.Globals...)
		set.Reads.Globals.Add(a.surveyed().callbacks.Reads.Globals...)
	}
	if set.Reads.Library {
		set.Reads.Globals.Add(a.layout.exported...)
	}
	for _, p := range []*Places{&set.Places, &set.Reads} {
		p.wholeFrame = p.Escaped && f.frameEscapes || p.lent && f.frameIsLent
		switch {
		case p.lent || p.hasArgs():
			p.exposed = a.surveyed().lent
		case p.Escaped:
			p.exposed = a.surveyed().escaped
		}
	}
	return set
}
