package distance

import "github.com/binexec/binexec/binexec/machine"

// Targets is a set of instructions that changes as a search goes on.
type Targets interface {
	// Addresses returns them, as addresses of a run.
	Addresses() []uint64
	// Version changes when they do.
	Version() uint64
}

// A Map gives states' distances to the nearest of some targets.
type Map struct {
	graph        *Graph
	targets      Targets
	sameFunction bool

	toTarget, toReturn []uint32
	courses            []*course
	far                uint32
	versions           [2]uint64
}

// To returns a map that follows calls and returns.
func (g *Graph) To(targets Targets) *Map { return &Map{graph: g, targets: targets} }

// Within returns a map on which a state is infinitely far from targets outside its function.
func (g *Graph) Within(targets Targets) *Map {
	return &Map{graph: g, targets: targets, sameFunction: true}
}

// Size returns the number of blocks, to which the work of Refresh is proportional.
func (m *Map) Size() int {
	tables := 1
	for _, c := range m.courses {
		tables += len(c.legs) - 1
	}
	return tables * m.graph.Size()
}

// Refresh takes in the targets and observed edges that have changed, and reports whether any had.
func (m *Map) Refresh() bool {
	versions := [2]uint64{m.graph.absorb(), m.targets.Version()}
	if m.toTarget != nil && versions == m.versions {
		return false
	}
	addrs := m.targets.Addresses()
	if routed, ok := m.targets.(Routed); ok && !m.sameFunction {
		var routes []Route
		routes, addrs = routed.Routes()
		m.courses = nil
		for _, route := range routes {
			m.courses = append(m.courses, m.graph.courseOf(route))
		}
	}
	m.toTarget, m.toReturn, m.versions = m.graph.toward(m.graph.nodesAt(addrs), m.sameFunction), m.graph.returns(), versions
	known := m.From(m.graph.start, nil)
	if len(m.courses) == 0 { // a route is long for its many legs, not for unseen edges
		known -= known % unresolvedCost
	}
	m.far = sum(known, unresolvedCost)
	return true
}

// Far returns the least distance that takes more unseen indirect edges than the way from the program's start does.
func (m *Map) Far() uint32 {
	if m.toTarget == nil {
		m.Refresh()
	}
	return m.far
}

// maxFrames bounds the work of a query in a deep recursion.
const maxFrames = 100

// Distance returns the length, in blocks, of the shortest path from a state to a target.
func (m *Map) Distance(s *machine.State) uint32 {
	distance := m.From(s.PC(), s.CallStack())
	if distance < unresolvedCost || m.sameFunction {
		return distance
	}
	for f := s.CallStack(); f != nil; f = f.Caller {
		if f.Callee == m.graph.start || f.Depth > maxFrames {
			return distance
		}
	}
	// Outside main, as in the loader or a constructor, main may be yet to come.
	return min(distance, sum(callbackCost, m.From(m.graph.start, nil)))
}

// From is like Distance, for an address and the calls that are open there.
func (m *Map) From(addr uint64, frame *machine.Frame) uint32 {
	if m.toTarget == nil {
		m.Refresh()
	}
	var best, climbed uint32 = Infinite, 0
	for _, c := range m.courses {
		best = min(best, c.from(addr, frame))
	}
	for range maxFrames {
		if n := m.graph.nodeAt(addr); n != nowhere {
			best = min(best, sum(climbed, m.toTarget[n]))
			if climbed = sum(climbed, m.toReturn[n]); climbed >= best || m.sameFunction {
				break
			}
		}
		if frame == nil {
			break
		}
		addr, frame = frame.Return, frame.Caller
	}
	return best
}
