// Package binexec shows the machine's states to strategies that are written
// outside this module. To run a search, see package search.
package binexec

import "github.com/binexec/binexec/binexec/machine"

// A State is one path through a program, up to a point. Addresses are those of
// a run, which are the same on every path.
type State machine.State

// PC returns the address of the next instruction.
func (s *State) PC() uint64 { return (*machine.State)(s).PC() }

// Depth returns the number of forks on the path.
func (s *State) Depth() int { return (*machine.State)(s).Depth() }

// Instructions returns the length of the path.
func (s *State) Instructions() uint64 { return (*machine.State)(s).Instructions() }

// CallStack returns the return addresses of the calls in progress, innermost first.
func (s *State) CallStack() []uint64 {
	var returns []uint64
	for f := (*machine.State)(s).CallStack(); f != nil; f = f.Caller {
		returns = append(returns, f.Return)
	}
	return returns
}
