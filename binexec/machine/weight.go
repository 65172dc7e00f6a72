package machine

import (
	"runtime"
	"runtime/metrics"
)

// TooMuchMemory is the gap of a path that would take the process past its memory limit, which is that of the Go runtime.
const TooMuchMemory = "too much memory"

const (
	// weighingWork is how often the running state is weighed, and so the longest stay on the fast path.
	weighingWork = 1 << 15
	// alwaysAffordable is what a path may hold under any limit.
	alwaysAffordable = 16 << 20
	// Before this part of the limit is live, a search has moved its waiting states to disk.
	crowdedAt = 0.6
)

// scales keep one path from using up the process's memory. What it has written to its address space is known.
// What its expressions, files and other processes hold is not, so the state counts all that it has ever
// made, and pays for that only if memory does run short.
type scales struct {
	due      uint64 // the work at which to weigh next
	made     uint64 // bytes that have been put down to some state
	weighed  uint64 // how many of those had been at the last weighing
	claimed  uint64 // by hooks, the OS and the dispatcher
	answered uint64 // the garbage collection that has cost a path already
}

// attribute puts what has been made lately down to the running state.
func (m *Machine) attribute() {
	const statementSize = 128
	made := m.mem.Allocated() + statementSize*m.stats.SlowStatements + m.scales.claimed
	m.state.made += made - m.scales.made
	m.scales.made = made
}

// weigh ends the running path if it is too heavy. Asking the runtime takes time, so that waits until more has been made.
func (m *Machine) weigh() {
	const stride = 1 << 20
	m.attribute()
	if m.scales.due = m.Work() + weighingWork; m.scales.made < m.scales.weighed+stride {
		return
	}
	if m.scales.weighed = m.scales.made; m.outgrows(0) || m.state.made > alwaysAffordable && m.crowdsOut(m.state) {
		m.Abandon(TooMuchMemory)
	}
}

// Claim is called before a hook or the OS makes so many bytes at once. If the path cannot afford them, it ends and Claim fails.
func (m *Machine) Claim(size uint64) bool {
	if m.scales.claimed += size; m.outgrows(size) {
		m.Abandon(TooMuchMemory)
	}
	return !m.Finished()
}

// outgrows reports whether the running address space, with more bytes, would pass a state's share of the limit.
func (m *Machine) outgrows(more uint64) bool {
	const defaultShare = 4 // a case is run again while the state that found it is still there
	size, share := m.mem.Size()+more, m.config.Memory
	if size <= alwaysAffordable {
		return false
	}
	if share == 0 {
		limit, _, _ := heapUse()
		share = limit / defaultShare
	}
	return size > share
}

// crowdsOut reports whether memory is short, and s may be a cause.
func (m *Machine) crowdsOut(s *State) bool {
	limit, live, collections := heapUse()
	if float64(live) < crowdedAt*float64(limit) || s.made < limit/uint64(4*runtime.GOMAXPROCS(0)) || collections == m.scales.answered {
		return false
	}
	m.scales.answered = collections
	return true
}

// heapUse returns the runtime's limit, the bytes that the last collection found live, and how many collections there have been.
func heapUse() (limit, live, collections uint64) {
	samples := []metrics.Sample{{Name: "/gc/gomemlimit:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64()
}
