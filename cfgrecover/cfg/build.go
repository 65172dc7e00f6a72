package cfg

import (
	"cmp"
	"slices"

	"github.com/binexec/binexec/lift/ir"
)

// A builder turns the graph of instructions into one of blocks.
type builder struct {
	*recovery
	graph   *Graph
	blockOf []int32 // by the index of its first instruction
	lasts   []index // by the index of the block

	spare    []*Block // from which the blocks' short lists are cut
	succList []*Block
	slotUses map[uint64]slotUse
}

func (r *recovery) build() *Graph {
	b := builder{recovery: r, graph: &Graph{File: r.file}, blockOf: make([]int32, r.insts.count), slotUses: map[uint64]slotUse{}}
	g := b.graph
	for _, i := range r.entries() {
		g.Functions = append(g.Functions, b.newFunction(r.at(i)))
	}
	b.addBlocks()
	for n, f := range g.Functions {
		f.Index, f.Entry = n, g.Blocks[b.blockOf[r.lookup(f.Addr)]]
	}
	for _, addr := range r.takenAddresses() {
		if f := g.FunctionAt(addr); f != nil {
			f.AddressTaken = true
		}
	}
	for n, block := range g.Blocks {
		heed(r.ctx)
		r.terms.recycle()
		b.connect(block, b.lasts[n])
	}
	b.addPredecessors()
	g.references.data = make(references, 0, len(r.pointers))
	for slot, addr := range r.pointers {
		g.references.data = append(g.references.data, reference{slot, addr})
	}
	g.references.code.sort()
	g.references.data.sort()
	g.slots = b.listSlots()
	if r.main != 0 {
		g.Main = g.FunctionAt(r.main)
	}
	return g
}

func (b *builder) newFunction(entry *instruction) *Function {
	slot := b.stubSlot(entry.addr)
	f := &Function{Addr: entry.addr, Import: b.imports[slot], Returns: entry.has(canReturn) && !b.unwinders[entry.addr]}
	name, resolver := b.symbolName(entry.addr), b.resolvers[slot]
	f.Chooses, f.Resolver = resolver != 0, resolver
	switch {
	case f.Import != "":
		f.symbol, f.isStub = f.Import, true
	case name != "":
		f.symbol = name
	case resolver != 0 && b.symbolName(resolver) != "":
		f.symbol, f.isStub = b.symbolName(resolver), true
	case entry.addr == b.main:
		f.symbol = "main"
	}
	return f
}

func (b *builder) symbolName(addr uint64) string {
	if s, ok := b.file.SymbolAt(addr); ok && s.Addr == addr {
		return s.Name
	}
	return ""
}

func (b *builder) startsBlock(i index) bool {
	if b.at(i).entry != noEntry {
		return true
	}
	count := 0
	for e := range b.preds(i) {
		if b.owners[e.from] != 0 {
			if count++; b.at(e.from).flow != flowOn {
				return true
			}
		}
	}
	return count != 1
}

// addBlocks counts before it allocates, since growing lists of millions would leave much garbage.
func (b *builder) addBlocks() {
	g, blocks, operands := b.graph, 0, 0
	for i, owner := range b.owners {
		in := b.at(index(i))
		if in.set(leader, owner != 0 && b.startsBlock(index(i))); in.has(leader) {
			blocks++
		}
		if in.operand != 0 {
			operands++
		}
	}
	g.Blocks, b.lasts = make([]*Block, 0, blocks), make([]index, 0, blocks)
	g.instructionSizes, g.references.code = make([]uint8, 0, len(b.owners)), make(references, 0, operands)
	all := make([]Block, blocks)
	var f *Function
	for i := range b.reachedInOrder {
		if !b.at(i).has(leader) {
			continue
		}
		if entry := b.at(b.owners[i]).addr; f == nil || f.Addr != entry {
			heed(b.ctx)
			f = g.FunctionAt(entry)
		}
		b.addBlock(&all[len(g.Blocks)], f, i)
	}
}

func (b *builder) addBlock(block *Block, f *Function, i index) {
	g, in := b.graph, b.at(i)
	*block = Block{Index: len(g.Blocks), Position: len(f.Blocks), Addr: in.addr, Function: f, firstInstruction: int32(len(g.instructionSizes))}
	g.Blocks, b.blockOf[i] = append(g.Blocks, block), int32(block.Index)
	if n := block.Index - block.Position; block.Position == 0 || &f.Blocks[0] == &g.Blocks[n] {
		f.Blocks = slices.Clip(g.Blocks[n:]) // a function in one piece needs no list of its own
	} else {
		f.Blocks = append(f.Blocks, block)
	}
	for {
		block.Count++
		g.instructionSizes = append(g.instructionSizes, in.size)
		if in.operand != 0 {
			g.references.code = append(g.references.code, reference{in.addr, in.operand})
		}
		next := b.edges.at(in.firstSucc).to
		if in.has(fallsOn) {
			next = i + 1
		}
		if in.flow != flowOn || next == 0 || b.at(next).has(leader) {
			break
		}
		i, in = next, b.at(next)
	}
	block.Last, block.Size = in.addr, in.next()-block.Addr
	b.lasts = append(b.lasts, i)
}

func (b *builder) connect(block *Block, last index) {
	in := b.at(last)
	block.Kind = [...]Kind{
		flowOn: FallThrough, flowJump: Jump, flowBranch: Branch, flowCall: Call, flowIndirectCall: Call,
		flowIndirectJump: TailCall, flowReturn: Return, flowHalt: Halt, flowInvalid: Halt,
	}[in.flow]
	if jump := b.jumps[last]; jump != nil && len(jump.targets) > 0 {
		block.Kind, block.Unresolved, block.Unchecked = Switch, jump.guessed, jump.unchecked
	}
	b.addSuccessors(block, last)
	if block.Kind <= Branch && len(block.Succs) == 0 {
		block.Kind = Halt // it runs off the end of the code
	} else if block.Kind == Branch && len(block.Succs) == 1 {
		block.Kind = FallThrough
	}
	if block.Kind != Call && block.Kind != TailCall {
		return
	}
	b.findCallee(block, last)
	if block.Callee != nil {
		block.Callee.Callers = append(block.Callee.Callers, block)
		block.Import = cmp.Or(block.Import, block.Callee.Import)
	}
	block.FunctionArgs = b.functionArguments(last)
}

func (b *builder) addSuccessors(block *Block, last index) {
	succs := b.succList[:0]
	for e := range b.succs(last) { // the latest edge first, so a branch's target before its next block
		next := b.graph.Blocks[b.blockOf[e.to]]
		switch {
		case next.Function == block.Function:
			if e.kind == edgeLanding {
				block.LandingPad = next
			} else if e.kind == edgeCase || !slices.Contains(succs, next) {
				succs = append(succs, next)
			}
		case block.Kind == Switch:
			block.Unresolved = true
		case block.Kind != Call && block.Callee == nil:
			block.Kind, block.Callee = TailCall, next.Function
		}
	}
	if block.LandingPad != nil && !slices.Contains(succs, block.LandingPad) {
		succs = append(succs, block.LandingPad)
	}
	if block.Kind == Switch {
		slices.SortFunc(succs, func(x, y *Block) int { return x.Index - y.Index })
	}
	block.Succs, b.succList = append(b.newList(len(succs)), succs...), succs
}

func (b *builder) addPredecessors() {
	counts := make([]int32, len(b.graph.Blocks))
	for _, block := range b.graph.Blocks {
		for _, next := range block.Succs {
			counts[next.Index]++
		}
	}
	for _, block := range b.graph.Blocks {
		for _, next := range block.Succs {
			if next.Preds == nil {
				next.Preds = b.newList(int(counts[next.Index]))
			}
			next.Preds = append(next.Preds, block)
		}
	}
}

func (b *builder) newList(capacity int) (list []*Block) {
	if capacity == 0 {
		return nil
	}
	if len(b.spare) < capacity {
		b.spare = make([]*Block, max(capacity, chunkSize))
	}
	list, b.spare = b.spare[:0:capacity], b.spare[capacity:]
	return list
}

func (b *builder) findCallee(block *Block, last index) {
	switch in := b.at(last); {
	case in.flow == flowCall:
		block.Callee = b.graph.FunctionAt(in.target())
	case in.flow != flowIndirectCall && in.flow != flowIndirectJump:
	case in.has(viaSlot):
		b.callThroughSlot(block, in.operand, last)
	default:
		b.callThroughRegister(block, last)
	}
}

func (b *builder) callThroughSlot(block *Block, slot uint64, readers ...index) {
	b.noteSlotCall(slot, block, readers...)
	block.Import = b.imports[slot]
	if addr, defined := b.pointers[slot]; defined && block.Import != "" {
		block.Callee = b.graph.FunctionAt(addr)
	}
	block.Unresolved = block.Import == ""
}

// callThroughRegister resolves a call whose register was loaded from one slot of the GOT, or once with an address.
func (b *builder) callThroughRegister(block *Block, last index) {
	block.Unresolved = true
	s := b.newState()
	if s.execute(last); s.target == nil {
		return
	}
	reg, ok := s.target.register()
	if !ok {
		return
	}
	definitions, complete := b.definitions(last, reg)
	if !complete || len(definitions) == 0 || b.at(definitions[0]).operand == 0 {
		return
	}
	slot := b.at(definitions[0]).operand
	loadsElse := func(definition index) bool {
		s = b.newState()
		s.execute(definition)
		loaded := s.get(reg)
		return loaded.op != opLoad || loaded.x.literal != slot
	}
	if !slices.ContainsFunc(definitions, loadsElse) && (b.imports[slot] != "" || b.resolvers[slot] != 0) && b.isReadOnly(slot) {
		b.callThroughSlot(block, slot, definitions...)
	} else if addr, ok := s.value(s.get(reg)); ok && len(definitions) == 1 {
		block.Callee = b.graph.FunctionAt(addr)
		block.Unresolved = block.Callee == nil
	}
}

func (b *builder) functionArguments(call index) (functions []*Function) {
	path, worthwhile := append(b.path[:0], call), 0
	for len(path) < maxRunLength {
		from := b.onlyPred(path[len(path)-1])
		if from == 0 {
			break
		}
		path = append(path, from)
		if in := b.at(from); in.operand != 0 && !in.has(viaSlot) && b.namesFunction(in) {
			worthwhile = len(path)
		}
	}
	if worthwhile == 0 {
		return nil
	}
	s := b.newState()
	s.run(path[:worthwhile])
	for _, reg := range ir.ArgumentRegisters() {
		if addr, ok := s.value(s.get(reg)); ok {
			if f := b.graph.FunctionAt(addr); f != nil && !slices.Contains(functions, f) {
				functions = append(functions, f)
			}
		}
	}
	return functions
}

func (b *builder) namesFunction(in *instruction) bool {
	addr := in.operand
	if !in.has(takesAddress) {
		addr = b.pointers[addr]
	}
	return b.at(b.lookup(addr)).entry != noEntry
}
