package distance

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
)

// A Waypoint is one frame of a call stack: any of some instructions, as addresses of a run.
type Waypoint struct {
	Addresses []uint64
	Calls     bool // else the frame is the last, or a signal interrupts it
}

// A Route is a call stack to be built up, outermost frame first. It may start at any depth.
type Route []Waypoint

// Routed is Targets of which some lie at the end of a route.
type Routed interface {
	Targets
	// Routes returns the routes, and the targets that have none.
	Routes() (routes []Route, others []uint64)
}

// detourCost is that of reaching a waypoint in a way that the graph does not show,
// as a thread, a signal handler and an exit handler are.
const detourCost = 100

// A leg is the way to one waypoint, from the call at the one before.
type leg struct {
	nodes []node
	calls bool
	table []uint32 // from each block to the waypoint
	rest  uint32   // from the entry of the waypoint's function to the route's end
}

// A course is a route with its tables.
type course struct {
	graph *Graph
	legs  []leg // with one more, for a state that has passed them all
	// floats says that no known calls lead from the program's start to the first waypoint.
	floats bool

	frames []*machine.Frame // scratch
	passed []int
}

// Connect adds the edges that a route shows calls through pointers to take.
func (g *Graph) Connect(route Route) {
	for i := 1; i < len(route); i++ {
		entry, ok := g.FunctionOf(route[i].Addresses[0])
		for _, call := range route[i-1].Addresses {
			if n := g.nodeAt(call); ok && n != nowhere && g.blocks[n].Kind == cfg.Call && g.blocks[n].Unresolved {
				g.observed = append(g.observed, [2]uint64{call, entry})
			}
		}
	}
	g.absorb()
}

// courseOf shares the tables of a route among the maps that follow it.
func (g *Graph) courseOf(route Route) *course {
	if g.courses[&route[0]] == nil {
		g.courses[&route[0]] = g.newCourse(route)
	}
	return g.courses[&route[0]]
}

func (g *Graph) newCourse(route Route) *course {
	c := &course{graph: g, legs: make([]leg, len(route)+1)}
	for i, w := range slices.Backward(route) {
		l := &c.legs[i]
		l.nodes, l.calls = g.nodesAt(w.Addresses), w.Calls
		l.table = g.toward(l.nodes, false)
		through := uint32(detourCost)
		if entry, ok := g.FunctionOf(w.Addresses[0]); ok && l.table[g.nodeAt(entry)] < Infinite {
			through = l.table[g.nodeAt(entry)]
		}
		l.rest = sum(through+1, c.legs[i+1].rest)
	}
	first, _ := g.FunctionOf(route[0].Addresses[0])
	c.floats = first != g.start
	return c
}

// passes reports whether a call is the one that a leg leads to.
func (c *course) passes(f *machine.Frame, l *leg) bool {
	n := c.graph.nodeAt(f.Return - 1)
	if l.calls {
		return slices.Contains(l.nodes, n)
	}
	// A signal handler is entered by no call instruction.
	return l.nodes != nil && c.graph.holds(f.Callee) && (n == nowhere || c.graph.blocks[n].Kind != cfg.Call)
}

// countOff lists a stack's frames, innermost first, each with the number of waypoints that it and its callers have passed.
func (c *course) countOff(frame *machine.Frame) {
	c.frames = c.frames[:0]
	for ; frame != nil && len(c.frames) < maxFrames; frame = frame.Caller {
		c.frames = append(c.frames, frame)
	}
	c.passed = append(c.passed[:0], make([]int, len(c.frames)+1)...)
	for i, f := range slices.Backward(c.frames) {
		// Other frames leave the count as it is: they may be libc's, or be missing from a report.
		if c.passed[i] = c.passed[i+1]; c.passes(f, &c.legs[c.passed[i]]) && (c.passed[i] > 0 || c.legs[0].calls) {
			c.passed[i]++
		}
	}
}

// from returns the distance to the route's end. A state may go on from each of its frames, once those further in have returned.
func (c *course) from(addr uint64, frame *machine.Frame) uint32 {
	c.countOff(frame)
	var best, climbed uint32 = Infinite, 0
	if c.floats {
		best = sum(c.legs[0].rest, 2*detourCost)
	}
	toReturn := c.graph.returns()
	for i := 0; climbed < best; i++ {
		passed, n := c.passed[i], c.graph.nodeAt(addr)
		switch l := &c.legs[passed]; {
		case passed == len(c.legs)-1:
			return climbed
		case n != nowhere:
			best = min(best, sum(climbed, sum(c.detour(i, n), c.legs[passed+1].rest)))
		case passed > c.passed[min(i+1, len(c.frames))]:
			// The library function that a waypoint has called may call back.
			best = min(best, sum(climbed, sum(libraryCallCost, l.rest)))
		}
		if n != nowhere {
			climbed = sum(climbed, toReturn[n])
		}
		if i == len(c.frames) {
			break
		}
		addr = c.frames[i].Return
	}
	return best
}

// detour returns the way from the block that frame i is at to its next waypoint. Each frame
// that is on the stack but not on the route makes it longer, since the stacks will differ.
func (c *course) detour(i int, n node) uint32 {
	passed := c.passed[i]
	way := c.legs[passed].table[n]
	if way == Infinite && c.graph.blocks[n].Function.Import != "" && passed > 0 {
		way = sum(libraryCallCost, c.legs[passed].rest-c.legs[passed+1].rest) // a stub, on the way to a library that calls back
	}
	for j := i; j < len(c.frames) && c.passed[j] > 0; j++ {
		if c.passed[j] == c.passed[j+1] && c.graph.nodeAt(c.frames[j].Return-1) != nowhere {
			way = sum(way, callbackCost)
		}
	}
	return way
}
