package cfg

import (
	"context"
	"debug/elf"
	"maps"
	"slices"

	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/lift/ir"
)

// Recover returns the graph of a file. Whatever is damaged is left out.
func Recover(file *elffile.File) *Graph { return RecoverUntil(context.Background(), file) }

// RecoverUntil is Recover, but gives an empty graph that is marked Abandoned if ctx ends first.
func RecoverUntil(ctx context.Context, file *elffile.File) (g *Graph) {
	defer func() {
		if recover() != nil { // a search can do without a graph, so a fault here must not end it
			g = &Graph{File: file, Abandoned: ctx.Err() != nil}
		}
	}()
	return analyse(ctx, file)
}

// heed unwinds to RecoverUntil once the context has ended. Every long loop leads here.
func heed(ctx context.Context) {
	if err := ctx.Err(); err != nil {
		panic(err)
	}
}

// analyse first grows one graph of instructions, which knows no functions but only which
// instructions can reach a return, and then divides that among the entries it has found.
func analyse(ctx context.Context, file *elffile.File) *Graph {
	heed(ctx)
	r := &recovery{
		ctx: ctx, image: newImage(file), frames: ehframe.Read(file),
		waiting: map[index][]index{}, jumps: map[index]*indirectJump{}, named: map[uint64]bool{},
		path:   make([]index, 0, maxPathRuns*(maxRunLength+1)),
		lifted: map[liftKey]*ir.Block{}, swept: map[uint64]bool{}, exits: map[exitKey]bool{},
	}
	r.forms = newFormCache(len(file.Data))
	r.insts.add()
	r.edges.add()
	r.findExtents()
	r.findUnwinders()
	r.seed()
	r.settle()
	r.followPointers()
	r.scanGaps()
	r.review()
	r.partition()
	return r.build()
}

// A recovery is the state of one call of Recover.
type recovery struct {
	*image
	ctx     context.Context
	frames  *ehframe.Table
	extents []extent // by address
	main    uint64

	unwinders  map[uint64]bool
	lastExtent int // the place in extents of the last address that was asked for

	// The first of each is unused, so that zero means none.
	insts     chunked[instruction]
	edges     chunked[listedEdge]
	edgeCount int     // with those that are not listed
	owners    []index // the entry of each instruction's function

	unvisited    []index
	waiting      map[index][]index // the calls that go on once an entry is known to return
	resumed      []index           // those of them whose entry now is, the next last
	isResuming   bool
	statusCalls  []index // calls that return or not depending on their first argument
	exitingCalls []index // those of them that have been found not to
	newJumps     []index
	jumps        map[index]*indirectJump
	taken        []uint64        // code addresses that instructions take, yet to be followed
	named        map[uint64]bool // the addresses that instructions refer to

	forms  *formCache
	terms  termTable
	lifted map[liftKey]*ir.Block
	swept  map[uint64]bool
	exits  map[exitKey]bool
	search int32

	// Buffers.
	path, marking []index
	values        []*term
}

func (r *recovery) seed() {
	for _, e := range r.extents {
		if !e.fragment {
			r.addEntry(e.addr, framedEntry)
		}
	}
	for _, s := range r.file.Symbols() {
		if s.Func && !debuginfo.IsColdPart(s.Name) {
			r.addEntry(s.Addr, certainEntry)
		}
	}
	r.main = r.findMain()
	starts := []uint64{r.file.Entry, r.main, r.file.Dynamic(elf.DT_INIT), r.file.Dynamic(elf.DT_FINI)}
	for _, addr := range slices.Concat(starts, r.initialisers(), slices.Sorted(maps.Values(r.resolvers))) {
		if addr != 0 {
			r.addEntry(addr, certainEntry)
		}
	}
}

// initialisers returns the functions that run before and after main.
func (r *recovery) initialisers() []uint64 {
	var arrays []span
	for addr, size := range map[elf.DynTag]elf.DynTag{
		elf.DT_PREINIT_ARRAY: elf.DT_PREINIT_ARRAYSZ, elf.DT_INIT_ARRAY: elf.DT_INIT_ARRAYSZ, elf.DT_FINI_ARRAY: elf.DT_FINI_ARRAYSZ,
	} {
		arrays = append(arrays, span{r.file.Dynamic(addr), r.file.Dynamic(addr) + r.file.Dynamic(size)})
	}
	var functions []uint64
	for _, s := range r.sections() {
		if s.Name == ".init" || s.Name == ".fini" {
			functions = append(functions, s.Addr)
		}
		if s.Type == elf.SHT_PREINIT_ARRAY || s.Type == elf.SHT_INIT_ARRAY || s.Type == elf.SHT_FINI_ARRAY {
			arrays = append(arrays, span{s.Addr, s.Addr + s.Size})
		}
	}
	for _, array := range arrays {
		for slot := array.addr; slot < array.end && r.pointers[slot] != 0; slot += 8 {
			functions = append(functions, r.pointers[slot])
		}
	}
	slices.Sort(functions)
	return functions
}

// findMain returns the address of main, or zero. Without a symbol it is the first function
// that the entry code passes as a first argument, as it does to __libc_start_main.
func (r *recovery) findMain() uint64 {
	for _, name := range []string{"main", "main.main"} {
		for _, s := range r.file.Lookup(name) {
			if r.regionAt(s.Addr) != nil {
				return s.Addr
			}
		}
	}
	const maxSteps = 64
	state := r.newState()
	for addr, step := r.file.Entry, 0; addr != 0 && step < maxSteps; step++ {
		i := r.decode(addr)
		if i == 0 {
			break
		}
		in := r.at(i)
		state.execute(i)
		if addr = in.next(); in.flow == flowOn {
			continue
		}
		if first, ok := state.value(state.get(ir.RDI)); ok && first != 0 && r.regionAt(first) != nil {
			return first
		}
		if in.flow != flowCall && in.flow != flowJump {
			break
		}
		addr = in.target()
	}
	return 0
}
