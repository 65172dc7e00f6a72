package distance

import (
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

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
	next int32 // in Graph.arcs, of those to the same block
	cost uint16
	kind arcKind
}

// A vertex holds what measuring needs of a block, so that a pass over millions need not touch the blocks.
type vertex struct {
	firstArc, firstCallee int32 // zero ends a list
	afterCall             node  // or nowhere
	returnCost            uint8 // zero unless it leaves its function by itself
	isUnresolved          bool
}

type callee struct {
	entry node
	next  int32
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
	program  *guest.Program
	start    uint64 // main, or else the entry point
	parts    []part
	blocks   []*cfg.Block // by node; the last node has none, and stands for "any address that was taken"
	vertices []vertex
	arcs     []arc
	callees  []callee
	nodes    map[uint64]node // a cache, by address in a run

	building sync.Once
	size     int // an estimate, until it is built

	toReturn []uint32              // nil when stale
	courses  map[*Waypoint]*course // by a route's first
	version  uint64

	mutex    sync.Mutex
	seen     map[[2]uint64]bool
	observed [][2]uint64
}

// NewGraph joins the program, the libraries that are not its runtime, and any others given.
// Those of a large program are analysed when something is first measured.
func NewGraph(program *guest.Program, others ...*guest.Module) *Graph {
	g := &Graph{program: program, nodes: map[uint64]node{}, seen: map[[2]uint64]bool{}, courses: map[*Waypoint]*course{}}
	for _, m := range program.Modules() {
		if !m.IsRuntime || slices.Contains(others, m) {
			g.parts, g.size = append(g.parts, part{Module: m}), g.size+m.CodeSize()/usualBlockSize
		}
	}
	if !program.IsLarge() {
		g.ready()
	}
	return g
}

const usualBlockSize = 16

// IsBuilt reports whether measuring will cost no more than a refresh.
func (g *Graph) IsBuilt() bool { return g.vertices != nil }

func (g *Graph) ready() { g.building.Do(g.build) }

func (g *Graph) recoverParts() {
	var group sync.WaitGroup
	var taken atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() {
			for n := taken.Add(1); n <= int64(len(g.parts)); n = taken.Add(1) {
				g.parts[n-1].Graph()
			}
		})
	}
	group.Wait()
}

func (g *Graph) build() {
	g.recoverParts()
	main := g.program.Main()
	if g.start = main.Bias + main.File.Entry; main.Graph().Main != nil {
		g.start = main.Bias + main.Graph().Main.Addr
	}
	var lists [][]*cfg.Block
	size := 0
	for i := range g.parts {
		blocks := g.parts[i].Graph().Blocks
		g.parts[i].first, lists, size = node(size), append(lists, blocks), size+len(blocks)
	}
	g.size = size
	g.blocks, g.vertices = slices.Concat(lists...), make([]vertex, size+1)
	g.arcs, g.callees = make([]arc, 1, 2*size+1), make([]callee, 1, size/2+1)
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
}

func (p part) node(b *cfg.Block) node { return p.first + node(b.Index) }

func (g *Graph) anyAddress() node { return node(len(g.blocks)) }

// Size returns the number of blocks, to which the work of a refresh is proportional.
func (g *Graph) Size() int { return g.size }

func (g *Graph) link(from, to node, cost uint16, kind arcKind) {
	source, target := &g.vertices[from], &g.vertices[to]
	g.arcs = append(g.arcs, arc{from, target.firstArc, cost, kind})
	target.firstArc = int32(len(g.arcs) - 1)
	if kind == entering || kind == tail {
		g.callees = append(g.callees, callee{to, source.firstCallee})
		source.firstCallee = int32(len(g.callees) - 1)
		if kind == tail && !source.isUnresolved && g.blocks[from].Kind == cfg.TailCall {
			source.returnCost = 0 // the callee's way is known
		}
	}
}

func (g *Graph) arcsTo(n node) iter.Seq[arc] {
	return func(yield func(arc) bool) {
		for i := g.vertices[n].firstArc; i != 0 && yield(g.arcs[i]); {
			i = g.arcs[i].next
		}
	}
}

func (g *Graph) isLinked(from, to node) bool {
	for a := range g.arcsTo(to) {
		if a.from == from && a.kind != supposed {
			return true
		}
	}
	return false
}

func (g *Graph) addBlock(p part, b *cfg.Block) {
	from := p.node(b)
	v := &g.vertices[from]
	v.afterCall, v.isUnresolved = nowhere, b.Unresolved
	if b.Kind == cfg.Return {
		v.returnCost = 1
	} else if b.Kind == cfg.TailCall || b.Kind != cfg.Call && b.Unresolved {
		v.returnCost = libraryCallCost
	}
	for _, next := range b.Succs {
		switch {
		case next == b.LandingPad:
			g.link(from, p.node(next), callbackCost, within)
		case b.Kind == cfg.Call:
			v.afterCall = p.node(next)
			g.link(from, v.afterCall, 1, overCall)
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
	nodes = make([]node, 0, len(addrs))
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
	g.ready()
	g.mutex.Lock()
	observed := g.observed
	g.observed = nil
	g.mutex.Unlock()
	for _, edge := range observed {
		from, to := g.nodeAt(edge[0]), g.nodeAt(edge[1])
		if from == nowhere || to == nowhere || g.isLinked(from, to) {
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
