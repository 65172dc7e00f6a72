package chopped

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
)

// Auto is a Chooser that skips the functions in which forks pile up, and gives up on those that
// are needed at once. Only the methods of Chooser are safe for concurrent use.
type Auto struct {
	config     AutoConfig
	candidates []*candidate // by entry, module by module
	byEntry    map[uint64]*candidate
	around     map[uint64]*candidate // a cache, by any address

	version uint64
	kept    []*candidate // the choices that have not been dropped

	// Since the last review.
	forks  uint64
	judged []*candidate
}

// AutoConfig says what Auto may choose from. Addresses are those of a run.
type AutoConfig struct {
	Program *guest.Program
	// MaySkip is asked about a function's entry, again after each review.
	MaySkip func(entry uint64) bool
	// Outermost prefers a function to those that it calls. That saves more, but whatever is
	// sought must be known to lie outside it.
	Outermost bool
}

type candidate struct {
	module   *guest.Module
	function *cfg.Function

	forks              uint64 // that it was blamed for since the last review
	isJudged, isBarred bool   // by MaySkip, since the last review

	isChosen, isDropped atomic.Bool
	skips, wasted       atomic.Uint64
}

func (c *candidate) entry() uint64 { return c.module.Bias + c.function.Addr }

const (
	// A review looks at this many forks, and chooses the functions that one in pileShare of them lay in.
	reviewedForks, pileShare = 32, 8
	// A fork is blamed on one of so many frames.
	deepestBlame = 64
)

// NewAuto returns a chooser that has chosen nothing yet.
func NewAuto(config AutoConfig) *Auto {
	a := &Auto{config: config, byEntry: map[uint64]*candidate{}, around: map[uint64]*candidate{}}
	for _, module := range config.Program.Modules() {
		if module.IsRuntime {
			continue
		}
		graph := module.Graph()
		for _, f := range graph.Functions {
			if f.Returns && f.Import == "" && !f.Chooses && f != graph.Main && (len(f.Callers) > 0 || f.AddressTaken || module != config.Program.Main()) {
				c := &candidate{module: module, function: f}
				a.candidates, a.byEntry[c.entry()] = append(a.candidates, c), c
			}
		}
	}
	return a
}

// Entries returns the functions that it may come to choose.
func (a *Auto) Entries() (entries []uint64) {
	for _, c := range a.candidates {
		entries = append(entries, c.entry())
	}
	return entries
}

// Skips implements Chooser.
func (a *Auto) Skips(callee, _ uint64) bool {
	c := a.byEntry[callee]
	if c == nil || !c.isChosen.Load() || c.isDropped.Load() {
		return false
	}
	c.skips.Add(1)
	return true
}

// Recovered implements Chooser.
func (a *Auto) Recovered(callee uint64, forksSince int) {
	if c := a.byEntry[callee]; c != nil && forksSince == 0 {
		c.wasted.Add(1)
	}
}

// DropWasted gives up the functions of which three calls in four were recovered before their path forked
// again. One call may be enough, since all of a search can lie inside its recovery.
func (a *Auto) DropWasted() {
	a.kept = slices.DeleteFunc(a.kept, func(c *candidate) bool {
		if wasted := c.wasted.Load(); wasted == 0 || 4*wasted < 3*c.skips.Load() {
			return false
		}
		c.isDropped.Store(true)
		a.version++
		return true
	})
}

// SkipsAny reports whether there is a choice that has not been dropped.
func (a *Auto) SkipsAny() bool { return len(a.kept) > 0 }

// Version changes whenever the choices do.
func (a *Auto) Version() uint64 { return a.version }

// Forked takes note of a new state.
func (a *Auto) Forked(s *machine.State) {
	if c := a.culprit(s); c != nil {
		c.forks++
	}
	if a.forks++; a.forks == reviewedForks {
		a.review()
	}
}

// culprit returns the function whose skipping would have spared a fork.
func (a *Auto) culprit(s *machine.State) (found *candidate) {
	addr, frame := s.ForkSite(), s.CallStack()
	for range deepestBlame {
		if c := a.candidateAround(addr); c != nil && a.isOpen(c) {
			if found = c; !a.config.Outermost {
				break
			}
		}
		if frame == nil {
			break
		}
		addr, frame = frame.Return-1, frame.Caller
	}
	return found
}

func (a *Auto) candidateAround(addr uint64) *candidate {
	c, known := a.around[addr]
	if known {
		return c
	}
	if module := a.config.Program.ModuleAt(addr); module != nil && !module.IsRuntime {
		if b := module.Graph().BlockAt(addr - module.Bias); b != nil {
			c = a.byEntry[module.Bias+b.Function.Addr]
		}
	}
	a.around[addr] = c
	return c
}

func (a *Auto) isOpen(c *candidate) bool {
	if !c.isJudged {
		c.isJudged, c.isBarred = true, !a.config.MaySkip(c.entry())
		a.judged = append(a.judged, c)
	}
	return !c.isBarred && !c.isDropped.Load()
}

func (a *Auto) review() {
	for _, c := range a.judged {
		if c.forks*pileShare >= a.forks && !c.isChosen.Swap(true) {
			a.kept = append(a.kept, c)
			a.version++
		}
		c.forks, c.isJudged = 0, false
	}
	a.forks, a.judged = 0, a.judged[:0]
}

// Choices names the functions that have been skipped, most often first, apart from those that were then dropped.
func (a *Auto) Choices() (kept, dropped []string) {
	skipped := slices.DeleteFunc(slices.Clone(a.candidates), func(c *candidate) bool { return c.skips.Load() == 0 })
	slices.SortStableFunc(skipped, func(x, y *candidate) int { return cmp.Compare(y.skips.Load(), x.skips.Load()) })
	for _, c := range skipped {
		if c.isDropped.Load() {
			dropped = append(dropped, c.function.Name)
		} else {
			kept = append(kept, c.function.Name)
		}
	}
	return kept, dropped
}
