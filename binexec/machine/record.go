package machine

import "github.com/binexec/binexec/binexec/expr"

type decisionKind uint8

const (
	sampled   decisionKind = iota // a value was taken from the witness
	branched                      // the path forked on a condition
	shortened                     // the path forked at a shortcut
	merged                        // one word of a meeting
	decisionKinds
)

// A choice is what a path did at one decision.
type choice struct {
	value uint64
	kind  decisionKind
	other bool  // the path is the side of the fork that waited, and so has the opposite value
	site  uint8 // the low bits of the address, by which a replay notices that it has strayed
}

func (c choice) isFork() bool { return c.kind == branched || c.kind == shortened }

// A decision ends a log, and shares the rest of it with the path's relatives. A nil one is the empty log.
type decision struct {
	choice
	length   uint32
	previous *decision
}

func (d *decision) len() int {
	if d == nil {
		return 0
	}
	return int(d.length)
}

func (d *decision) then(c choice) *decision { return &decision{c, uint32(d.len() + 1), d} }

// opposite returns the log of the other side of a fork.
func (d *decision) opposite() *decision {
	other := *d
	other.other = true
	return &other
}

// prefix returns the log of the first n decisions.
func (d *decision) prefix(n int) *decision {
	for d.len() > n {
		d = d.previous
	}
	return d
}

// shared returns how many decisions two logs hold in the same memory.
func (d *decision) shared(other *decision) int {
	d, other = d.prefix(other.len()), other.prefix(d.len())
	for d != other {
		d, other = d.previous, other.previous
	}
	return d.len()
}

// after returns the choices that follow the first n, in the space of buffer.
func (d *decision) after(n int, buffer []choice) []choice {
	buffer = append(buffer[:0], make([]choice, d.len()-n)...)
	for i := len(buffer) - 1; i >= 0; i, d = i-1, d.previous {
		buffer[i] = d.choice
	}
	return buffer
}

// A Record is all that is needed to rebuild a state from the initial one. It is small, and never changes.
type Record struct {
	log          *decision
	witness      expr.Witness
	instructions uint64
	pending      bool // the last decision has yet to be shown feasible
	exact        bool
}

// Record describes a state that is not running.
func (s *State) Record() Record {
	return Record{s.log, s.witness, s.instructions, s.pending != nil, s.fidelity == exact}
}
