package target

import (
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
)

// Landmarks returns, innermost first, the blocks that every run to the target enters by a choice, as addresses of a run.
// The more of them a run has passed, the nearer it came. Unlike a distance, that needs no call through a pointer to be resolved.
func (t *Target) Landmarks(program *guest.Program) (addrs []uint64) {
	for _, places := range t.Frames(program) {
		for _, b := range slices.Backward(dominatorsOf(places)) {
			if addr := places[0].Module.Bias + b.Addr; followsChoice(b) && !slices.Contains(addrs, addr) {
				addrs = append(addrs, addr)
			}
		}
	}
	return addrs
}

// Frames returns the target's places, and then those of each call that must be open there, as far as that is known.
func (t *Target) Frames(program *guest.Program) (frames [][]Place) {
	const most = 64
	if t.Kind != Stack {
		frames = append(frames, t.Destinations(program))
	} else {
		for _, l := range slices.Concat(t.Stack.Levels[:min(len(t.Stack.Levels), most)], t.Stack.Recursion) {
			frames = append(frames, l.places(program))
		}
	}
	frames = slices.DeleteFunc(frames, func(places []Place) bool { return len(places) == 0 })
	for i := 0; i < most && len(frames) > 0; i++ {
		calls := callsTo(frames[len(frames)-1])
		if soleFunction(calls) == nil {
			break
		}
		frames = append(frames, calls)
	}
	return frames
}

// callsTo returns the calls from other functions to the one that holds some places, if there is no other way into it.
func callsTo(places []Place) []Place {
	f := soleFunction(places)
	if f == nil || f.AddressTaken {
		return nil
	}
	var calls []uint64
	for _, call := range f.Callers {
		if call.Function != f {
			calls = append(calls, call.Last)
		}
	}
	return placesIn(places[0].Module, calls)
}

// soleFunction returns the function that holds all of some places, or nil.
func soleFunction(places []Place) (f *cfg.Function) {
	for _, p := range places {
		b := p.Module.Graph().BlockAt(p.Addr)
		if b == nil || f != nil && b.Function != f {
			return nil
		}
		f = b.Function
	}
	return f
}

// dominatorsOf returns the blocks on every way from a function's entry to any of some places in it, in the order of a run.
func dominatorsOf(places []Place) (blocks []*cfg.Block) {
	f := soleFunction(places)
	if f == nil {
		return nil
	}
	next, _ := f.PostDominatorsTowards(func(b *cfg.Block) bool {
		return slices.ContainsFunc(places, func(p Place) bool { return p.Addr-b.Addr < b.Size })
	})
	for b := f.Entry; b != nil; b = next[b.Position] {
		blocks = append(blocks, b)
	}
	return blocks
}

func followsChoice(b *cfg.Block) bool {
	if b == b.Function.Entry {
		return b.Function.AddressTaken
	}
	return !slices.ContainsFunc(b.Preds, func(before *cfg.Block) bool { return before.Kind != cfg.Branch && before.Kind != cfg.Switch })
}
