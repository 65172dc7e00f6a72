package suite

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
)

// An inbox holds what the search has come across until it is measured. It is safe for concurrent use.
type inbox struct {
	// lengths marks the instruction counts of the runs that have ended, which stand for paths.
	lengths      [1 << 13]atomic.Uint32
	hasSeenAPath atomic.Bool

	mutex sync.Mutex
	cases []world.Input
	ended [2][]expr.Witness // samples of the runs that succeed and print, and of the others
}

func (b *inbox) addCase(in world.Input) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.cases = append(b.cases, in)
}

func (b *inbox) addEnded(w *engine.Worker, state *machine.State) {
	const most = 512
	length := state.Instructions()
	if !state.IsConcreteRun() && !b.hasSeenAPath.Load() {
		b.hasSeenAPath.Store(true)
	}
	word, bit := &b.lengths[length/32%uint64(len(b.lengths))], uint32(1)<<(length%32)
	if word.Load()&bit != 0 {
		return
	}
	word.Or(bit)
	sample := &b.ended[1]
	if state.End().Status == memory.Concrete(0) && guest.Kernel(state).Printed() > 0 {
		sample = &b.ended[0]
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(*sample) < most {
		*sample = append(*sample, state.Witness())
	} else {
		(*sample)[w.Random.IntN(most)] = state.Witness()
	}
}

func (b *inbox) hasCases() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(b.cases) > 0
}

func (b *inbox) hasEnded() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(b.ended[0])+len(b.ended[1]) > 0
}

func (b *inbox) takeCase() world.Input {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return takeAt(&b.cases, 0)
}

// takeEnded takes the runs that succeed and print first.
func (b *inbox) takeEnded(random *rand.Rand) expr.Witness {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	sample := &b.ended[0]
	if len(*sample) == 0 {
		sample = &b.ended[1]
	}
	return takeAt(sample, random.IntN(len(*sample)))
}

func takeAt[T any](items *[]T, i int) T {
	item, last := (*items)[i], len(*items)-1
	(*items)[i], *items = (*items)[last], (*items)[:last]
	return item
}
