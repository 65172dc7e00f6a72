package search

import (
	"github.com/binexec/binexec/binexec"
	"github.com/binexec/binexec/search/strategy"
)

// A Strategy decides which waiting state runs next. A state runs until it forks
// or for a slice of time, and is then added again, after its forks. The methods
// are never called concurrently.
type Strategy interface {
	// Add makes s eligible to run.
	Add(s *binexec.State)
	// Next removes and returns a state that was added, or nil if none remains.
	Next() *binexec.State
}

type adapter struct {
	custom  Strategy
	waiting map[*binexec.State]*strategy.Entry
}

func newAdapter(custom Strategy) *adapter {
	return &adapter{custom: custom, waiting: map[*binexec.State]*strategy.Entry{}}
}

func (a *adapter) Add(e *strategy.Entry) {
	s := (*binexec.State)(e.State)
	a.waiting[s] = e
	a.custom.Add(s)
}

func (a *adapter) Next() *strategy.Entry {
	s := a.custom.Next()
	e := a.waiting[s]
	delete(a.waiting, s)
	return e
}

func (*adapter) Ran(*strategy.Entry, strategy.Step) bool { return false }
