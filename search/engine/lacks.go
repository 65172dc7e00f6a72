package engine

import (
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/world"
)

// lacks are the first few things of each kind that the program has asked for in vain.
type lacks struct {
	mutex sync.Mutex
	list  []world.Lack
}

func (l *lacks) add(_ *machine.Machine, lack world.Lack) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.list = world.AddLacks(l.list, lack)
}

func (l *lacks) addVariable(m *machine.Machine, name string) {
	if !guest.Kernel(m.State()).HasVariable(name) {
		l.add(m, world.NewLack(world.LacksVariable, name, shellword.Quote))
	}
}

func (l *lacks) all() []world.Lack {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.list)
}
