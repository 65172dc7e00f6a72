package concolic

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/engine"
)

// Join has a search of a shape follow the inputs that have found something, if its strategy asks for concrete inputs.
func Join(s *engine.Search) (*engine.Part, error) {
	const mostOptionalBytes = 16 << 20
	if !s.Steering.Environment.WantsMutants || s.Program.Shape().Size() == 0 {
		return nil, nil
	}
	x := &explorer{domain: witnesses{}, queue: newQueue(mostOptionalBytes)}
	x.join(s)
	return &engine.Part{Generator: x, Import: func(f engine.Find) {
		if f.HasEdges || f.IsGiven {
			x.queue.add(&entry{class: offered, origin: proposed, input: x.spill.put(f.Witness.Bytes()), instructions: f.Instructions})
		}
	}}, nil
}

// witnesses is the domain of a shape. The forward search answers for the verdict, so nothing here is a path or a gap.
type witnesses struct{}

// checked leaves memory errors to the engine, which tries what is kept.
func (witnesses) checked(w *worker, config machine.Config) machine.Config {
	config.Hooks = w.search.Program.WithPanicHooks(config.Hooks)
	return config
}

func (witnesses) screens() bool { return false }

func (witnesses) survives(*worker, []byte) bool { return true }

func (witnesses) start(w *worker, m *machine.Machine, data []byte) *machine.State {
	witness := expr.NewWitness(data)
	base := w.host.Runner.Base(witness)
	if base == nil || m != w.runner {
		return base
	}
	return base.Concrete(witness)
}

func (witnesses) grown(data []byte, _ int) []byte { return data }

// budget grows with the search, so that one input never holds up a short one.
func (witnesses) budget(w *worker) uint64 {
	const least, most, share = 5_000_000, 100_000_000, 16
	return min(max(w.host.Machine.Work()/share, least), most)
}

func (witnesses) trim(_ *worker, data []byte, s *machine.State) ([]byte, *machine.State) {
	return data, s
}

func (witnesses) admit(w *worker, e *entry, data []byte) { w.tryProposed(e, data) }

func (witnesses) publish(*worker, []byte, *machine.State, novelty) {}

func (witnesses) isUrgent(w *worker, gain int) bool { return gain > 0 || len(w.search.Goals) > 0 }

func (witnesses) examine(w *worker, data []byte, instructions uint64) {
	if _, isNovel := w.host.Runner.Try(expr.NewWitness(data), 2*instructions); isNovel {
		w.finds++
	}
}

func (witnesses) examineForGoals(w *worker, data []byte, s *machine.State, _ []*engine.Goal) *machine.State {
	w.examine(data, s.Instructions())
	return s
}

func (witnesses) addGap(*worker, string, machine.Site) {}

func (witnesses) countPath(*worker) {}

func (witnesses) offerDeep(*worker, []byte) {}
