package distance

import (
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
)

// Costs, in blocks.
const (
	// Infinite is the distance of a state from which no known path leads to a target.
	Infinite = 1 << 30

	libraryCallCost = 4    // of a call whose inside is not in the graph
	callbackCost    = 20   // of entering a function that is passed to another
	unresolvedCost  = 1000 // of supposing that an indirect edge leads wherever it could
)

// A node is a block of any module, by its index in the graph.
type node = int32

const nowhere node = -1

// An arc leads back from a block to one that can come before it.
type arc struct {
	from node
	cost uint32
	kind arcKind
}

type arcKind uint8

const (
	within   arcKind = iota // in one function
	overCall                // from a call to the block after it
	entering                // from a call to the callee
	tail                    // from a tail call to the callee
	supposed                // to a function that may be called on the way
)

type part struct {
	*guest.Module
	first node
}

// A Graph spans some modules of a program. Observe is safe for concurrent use;
// everything else, in this package, is for one goroutine at a time.
type Graph struct {
	program *guest.Program
	start   uint64 // main, or else the entry point
	parts   []part
	blocks  []*cfg.Block // by node; the last node has none, and stands for "any address that was taken"
	arcs    [][]arc
	callees [][]node
	nodes   map[uint64]node // a cache, by address in a run

	toReturn []uint32              // nil when stale
	courses  map[*Waypoint]*course // by a route's first
	version  uint64

	mutex    sync.Mutex
	seen     map[[2]uint64]bool
	observed [][2]uint64
}

// NewGraph joins the program, the libraries that are not its runtime, and any others given.
func NewGraph(program *guest.Program, others ...*guest.Module) *Graph {
	g := &Graph{program: program, nodes: map[uint64]node{}, seen: map[[2]uint64]bool{}, courses: map[*Waypoint]*course{}}
	main := program.Main()
	if g.start = main.Bias + main.File.Entry; main.Graph().Main != nil {
		g.start = main.Bias + main.Graph().Main.Addr
	}
	for _, m := range program.Modules() {
		if !m.IsRuntime || slices.Contains(others, m) {
			g.parts = append(g.parts, part{m, node(len(g.blocks))})
			g.blocks = append(g.blocks, m.Graph().Blocks...)
		}
	}
	g.arcs, g.callees = make([][]arc, len(g.blocks)+1), make([][]node, len(g.blocks))
	for _, p := range g.parts {
		for _, b := range p.Graph().Blocks {
			g.addBlock(p, b)
		}
		for _, f := range p.Graph().Functions {
			if f.AddressTaken {
				g.link(g.anyAddress(), p.node(f.Entry), 0, supposed)
			}
		}
	}
	return g
}

func (p part) node(b *cfg.Block) node { return p.first + node(b.Index) }

func (g *Graph) anyAddress() node { return node(len(g.blocks)) }

// Size returns the number of blocks, to which the work of a refresh is proportional.
func (g *Graph) Size() int { return len(g.blocks) }

func (g *Graph) link(from, to node, cost uint32, kind arcKind) {
	g.arcs[to] = append(g.arcs[to], arc{from, cost, kind})
	if kind == entering || kind == tail {
		g.callees[from] = append(g.callees[from], to)
	}
}

func (g *Graph) addBlock(p part, b *cfg.Block) {
	from := p.node(b)
	for _, next := range b.Succs {
		switch {
		case next == b.LandingPad:
			g.link(from, p.node(next), callbackCost, within)
		case b.Kind == cfg.Call:
			g.link(from, p.node(next), 1, overCall)
		default:
			g.link(from, p.node(next), 1, within)
		}
	}
	if b.Callee != nil {
		g.addCall(from, p.node(b.Callee.Entry))
	}
	if b.Import != "" && (b.Callee == nil || b.Callee.Import == "") {
		if entry := g.exported(b.Import); entry != nowhere {
			g.addCall(from, entry)
		}
	}
	for _, f := range b.FunctionArgs {
		g.link(from, p.node(f.Entry), callbackCost, supposed)
	}
	if b.Unresolved {
		g.link(from, g.anyAddress(), unresolvedCost, supposed)
	}
}

func (g *Graph) addCall(from, entry node) {
	if g.blocks[from].Kind == cfg.Call {
		g.link(from, entry, 1, entering)
	} else {
		g.link(from, entry, 1, tail)
	}
}

// exported returns the entry of the function that an import binds to, if it is in the graph.
func (g *Graph) exported(name string) node {
	for _, p := range g.parts {
		if symbols := p.File.Lookup(name); len(symbols) > 0 && !symbols[0].Indirect {
			return g.nodeAt(p.Bias + symbols[0].Addr)
		}
	}
	return nowhere
}

func (g *Graph) holds(addr uint64) bool { return g.partAt(addr) != nil }

// nodeAt returns the block around an address of a run.
func (g *Graph) nodeAt(addr uint64) node {
	n, known := g.nodes[addr]
	if !known {
		if n = nowhere; g.holds(addr) {
			n = g.partAt(addr).find(addr, nowhere)
		}
		g.nodes[addr] = n
	}
	return n
}

// partAt returns the part that holds an address of a run, or nil.
func (g *Graph) partAt(addr uint64) *part {
	for i := range g.parts {
		if g.parts[i].Holds(addr) {
			return &g.parts[i]
		}
	}
	return nil
}

// find returns the block around an address of a run. It is quick if that starts the guessed one.
func (p *part) find(addr uint64, guess node) node {
	graph := p.Graph()
	if i := int(guess - p.first); i >= 0 && i < len(graph.Blocks) && graph.Blocks[i].Addr == addr-p.Bias {
		return guess
	}
	if b := graph.BlockAt(addr - p.Bias); b != nil {
		return p.node(b)
	}
	return nowhere
}

// nodesAt may be asked for nearly every block, in order, so it leaves the cache alone.
func (g *Graph) nodesAt(addrs []uint64) (nodes []node) {
	var p *part
	n := nowhere
	for _, addr := range addrs {
		if p == nil || !p.Holds(addr) {
			if p = g.partAt(addr); p == nil {
				continue
			}
		}
		if n = p.find(addr, n+1); n != nowhere {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// Observe takes note of an edge that a running state takes, if the code does not spell it out.
func (g *Graph) Observe(m *machine.Machine, from, to *machine.Unit) {
	if from == nil || !from.IsIndirect() || !g.holds(to.IR.Addr()) {
		return
	}
	source := from.IR.End - 1
	// A library that is not in the graph calls back: that follows from the call into it.
	for f := m.CallStack(); f != nil && !g.holds(source); f = f.Caller {
		source = f.Return - 1
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if edge := [2]uint64{source, to.IR.Addr()}; !g.seen[edge] {
		g.seen[edge] = true
		g.observed = append(g.observed, edge)
	}
}

// absorb adds the observed edges that are new, and returns the graph's version.
func (g *Graph) absorb() uint64 {
	g.mutex.Lock()
	observed := g.observed
	g.observed = nil
	g.mutex.Unlock()
	for _, edge := range observed {
		from, to := g.nodeAt(edge[0]), g.nodeAt(edge[1])
		if from == nowhere || to == nowhere ||
			slices.ContainsFunc(g.arcs[to], func(a arc) bool { return a.from == from && a.kind != supposed }) {
			continue
		}
		switch source := g.blocks[from]; {
		case source.Kind != cfg.Call && source.Function == g.blocks[to].Function:
			g.link(from, to, 1, within)
		case source.Unresolved:
			g.addCall(from, to)
		default:
			g.link(from, to, libraryCallCost, supposed)
		}
		g.toReturn = nil
		clear(g.courses)
		g.version++
	}
	return g.version
}
