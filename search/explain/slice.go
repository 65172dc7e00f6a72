package explain

import (
	"context"
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
)

// A link is one thing that happened to a value on its way to the fault.
type link struct {
	action action
	pc     uint64
	calls  *machine.Frame
	sp     uint64
	value  uint64
	addr   uint64 // of a load or a store
	size   int    // in bytes

	next *link // towards the fault
	// detours sums what the links from here on cost that are not the likeliest source of the next.
	detours, depth int
	checks         []*link // the branches that test the value before it gets here, the latest first
}

// What a detour costs.
const (
	throughBound   = 1 // from a value to what it is compared with
	smallerTerm    = 1
	besideInput    = 2 // for a chain that does not start in the input
	lesserOperand  = 3
	throughAddress = 6 // from what is loaded to where it lay
	mostDetours    = 9
)

func linkAt(step *machine.Step, v ir.Value) link {
	code := step.Unit.IR
	return link{pc: code.Insts[code.Stmts[v].Inst], calls: step.Calls, sp: step.SP, value: step.Values[v].Bits, size: int(code.Stmts[v].Width / 8)}
}

type action uint8

const (
	used action = iota // by the fault
	tested
	passed  // by a check
	bounded // it is the limit of the next
	returned
	loaded
	stored
	computed
	made // from a constant
	read // by a system call
)

// A slicer follows the values that a fault depends on backwards, through the steps of a recording.
type slicer struct {
	program   *guest.Program
	recording *recording
	registers map[ir.Reg]*link
	bytes     map[uint64]*link
	values    []*link // of the block in hand
	stepped   *link   // the latest seen of those that add a constant to the bad value
	// wantsBranch says that the slice is yet to start, at the program's own last branch.
	wantsBranch           bool
	guards                []uint64 // if there are any, only one of these branches will do
	isNull, followsBounds bool     // the fault is at a null pointer, or else at an address that has run too far
	object                uint64   // the start of what that address has left, if known
	offset                int64    // of the address in that

	regions    []memory.Region
	allocators map[string]memcheck.Function

	ends  []*link
	count int
}

// Limits on a slice. The last instructions are all traced, since a check or a store of what is there already changes nothing.
const mostLinks, wholeInstructions = 1_000_000, 2_000_000

// chainOf returns the links from where the bad value came from to the fault. It prefers a chain that starts in the input.
func chainOf(ctx context.Context, program *guest.Program, in world.Input, f *fault) (chain []*link) {
	r := record(ctx, program, in, f)
	if r == nil {
		return nil
	}
	s := &slicer{program: program, recording: r, registers: map[ir.Reg]*link{}, bytes: map[uint64]*link{}}
	s.regions, s.allocators = r.last().Regions(), memcheck.Functions()
	s.start(f)
	for end := len(r.snapshots) - 1; end > 0 && ctx.Err() == nil && s.count < mostLinks; end-- {
		if s.wantsBranch || r.last().Instructions()-r.snapshots[end].Instructions() < wholeInstructions || s.changesIn(end) {
			for _, step := range slices.Backward(r.steps(end)) {
				s.undo(&step)
			}
		}
	}
	const mostTurns = 2 // of a loop, which show all that it does
	turns := map[uint64]int{}
	for l := s.bestEnd(); l != nil; l = l.next {
		if turns[l.pc]++; turns[l.pc] <= mostTurns || l.next == nil {
			chain = append(chain, l)
		}
	}
	return chain
}

// start marks the operands of the faulting instruction.
func (s *slicer) start(f *fault) {
	for _, call := range f.recurring {
		if call.block != nil && len(s.guards) == 0 {
			for _, guard := range call.block.Function.ControlDependence()[call.block.Position] {
				s.guards = append(s.guards, guard.Last+call.module.Bias)
			}
		}
	}
	var step *machine.Step
	if s.recording.isBefore {
		step = s.recording.faultingStep()
	}
	if s.wantsBranch = step == nil; step == nil {
		return
	}
	code, root := step.Unit.IR, &link{action: used, pc: step.PC, calls: step.Calls, sp: step.SP}
	if f.isError && step.Calls != nil && step.Calls.SP == step.SP && !s.program.IsSubject(step.PC) { // a library's function was checked at its entry
		s.startAtArguments(f, root)
		return
	}
	s.values = make([]*link, len(code.Stmts))
	last := -1
	for i := 0; i < len(code.Stmts) && i <= step.Ran && code.Stmts[i].Inst == 0; i++ {
		if stmt := &code.Stmts[i]; stmt.Kind == ir.Load || stmt.Kind == ir.Store || stmt.Kind == ir.Trap {
			last = i
		}
	}
	if s.wantsBranch = last < 0 || step.SP-step.Values[code.Stmts[last].Args[0]].Bits <= 8; !s.wantsBranch {
		operand := code.Stmts[last].Args[0]
		root.value, s.values[operand] = step.Values[operand].Bits, root
		if code.Stmts[last].Kind == ir.Trap {
			root.action = tested
		} else {
			s.isNull = root.value < memory.PageSize
			s.followsBounds = !s.isNull && len(f.Freed) == 0
			s.findObject(f, root.value)
		}
		s.undoStatements(step, last-1)
	} else if len(code.Insts) == 1 && code.Exit.Kind == ir.ExitBranch { // on an uninitialised value
		s.undo(step)
	}
}

func (s *slicer) startAtArguments(f *fault, root *link) {
	arguments := []ir.Reg{ir.RDX, ir.RSI, ir.RDI}
	if f.Kind != memcheck.Overflow && f.Kind != memcheck.Underflow {
		arguments = arguments[2:]
	}
	m := s.recording.machine
	m.Enter(s.recording.last().Clone(), func() {
		for i, r := range arguments {
			own := *root
			own.value, own.detours = m.Reg(r).Bits, min(i, 1)*lesserOperand
			s.registers[r] = &own
		}
	})
}

// changesIn reports whether a stretch may give a wanted place its value. One that leaves them as they were is taken not to.
func (s *slicer) changesIn(end int) bool {
	const mostCompared = 256
	if len(s.bytes) > mostCompared || slices.ContainsFunc(slices.Collect(maps.Keys(s.registers)), func(r ir.Reg) bool { return !isPreserved(r) }) {
		return true
	}
	m, addrs, registers := s.recording.machine, slices.Collect(maps.Keys(s.bytes)), slices.Collect(maps.Keys(s.registers))
	valuesAt := func(snapshot int) (values []memory.Value) {
		m.Enter(s.recording.snapshots[snapshot].Clone(), func() {
			for _, addr := range addrs {
				v, _ := m.Memory().Load(addr, 1)
				values = append(values, v)
			}
			for _, r := range registers {
				values = append(values, m.Reg(r))
			}
		})
		return values
	}
	return len(addrs)+len(registers) > 0 && !slices.Equal(valuesAt(end-1), valuesAt(end))
}

func isPreserved(r ir.Reg) bool { return r == ir.RBX || r == ir.RBP || ir.R12 <= r && r <= ir.R15 }

func (s *slicer) undo(step *machine.Step) {
	if step.Unit == nil {
		s.undoSystemCall(step)
		return
	}
	code := step.Unit.IR
	s.values = slices.Grow(s.values[:0], len(code.Stmts))[:len(code.Stmts)]
	clear(s.values)
	isWhole := step.Ran == len(code.Stmts)
	isOwn := isWhole && s.program.IsSubject(step.PC)
	mayCheck := isOwn && code.Exit.Kind == ir.ExitBranch && !s.wantsBranch
	if isOwn && s.wantsBranch && (len(s.guards) == 0 || slices.Contains(s.guards, code.Last())) {
		s.startAtExit(step)
	}
	if isWhole && code.Exit.Kind == ir.ExitReturn && step.Calls != nil && s.registers[ir.RAX] != nil {
		s.undoReturn(step)
	}
	s.undoStatements(step, min(step.Ran, len(code.Stmts))-1)
	if mayCheck {
		s.noteCheck(step)
	}
}

// startAtExit marks the condition of a branch, or the target of a jump to nowhere.
func (s *slicer) startAtExit(step *machine.Step) {
	code := step.Unit.IR
	isComputed := code.Exit.HasTarget() && code.Stmts[code.Exit.Target].Kind != ir.Const && code.Exit.Kind != ir.ExitReturn
	root := &link{action: tested, pc: code.Last(), calls: step.Calls, sp: step.SP}
	if code.Exit.Kind == ir.ExitBranch {
		s.values[code.Exit.Cond], s.wantsBranch = root, false
	} else if isComputed && s.program.ModuleAt(step.Values[code.Exit.Target].Bits) == nil {
		root.action, root.value = used, step.Values[code.Exit.Target].Bits
		s.values[code.Exit.Target], s.wantsBranch = root, false
	}
}

// undoReturn notes a result. How the allocator came by a block says nothing.
func (s *slicer) undoReturn(step *machine.Step) {
	next := s.registers[ir.RAX]
	here := link{action: returned, pc: step.PC, calls: step.Calls, sp: step.SP, value: step.RegsAfter[ir.RAX], size: next.size}
	if s.program.IsSubject(step.PC) {
		s.registers[ir.RAX] = s.before(next, here)
	} else if s.allocators[importOf(s.program, step.Calls)] != 0 {
		here.action, here.size = made, 8
		s.ends = append(s.ends, s.before(next, here))
		delete(s.registers, ir.RAX)
	}
}

func (s *slicer) undoSystemCall(step *machine.Step) {
	for r, next := range s.registers {
		if step.Written.Has(r) {
			s.ends = append(s.ends, s.before(next, link{action: made, pc: step.PC, calls: step.Calls, value: next.value}))
			delete(s.registers, r)
		}
	}
	for _, a := range step.Accesses {
		if !a.Writes {
			continue
		}
		for addr, next := range s.bytes {
			if addr-a.Addr < a.Size {
				s.ends = append(s.ends, s.before(next, link{action: read, pc: step.PC, calls: step.Calls, addr: addr}))
				delete(s.bytes, addr)
			}
		}
	}
}

func (s *slicer) before(next *link, l link) *link {
	l.next, l.depth, l.detours = next, next.depth+1, next.detours+l.detours
	s.count++
	return &l
}

func isNearer(a, b *link) bool {
	return b == nil || a.detours < b.detours || a.detours == b.detours && (a.depth < b.depth || a.depth == b.depth && a.addr < b.addr)
}

func want[K comparable](places map[K]*link, place K, l *link) {
	if isNearer(l, places[place]) {
		places[place] = l
	}
}

func (s *slicer) need(v ir.Value, l *link) {
	if l.detours <= mostDetours && isNearer(l, s.values[v]) {
		s.values[v] = l
	}
}

func (s *slicer) undoStatements(step *machine.Step, last int) {
	code := step.Unit.IR
	for i := last; i >= 0; i-- {
		switch stmt, v := &code.Stmts[i], ir.Value(i); {
		case stmt.Kind == ir.Put:
			if next := s.registers[stmt.Reg]; next != nil {
				delete(s.registers, stmt.Reg)
				s.undoCopy(step, v, stmt.Args[0], next)
			}
		case stmt.Kind == ir.Store:
			s.undoStore(step, stmt, linkAt(step, v))
		case s.values[v] != nil:
			s.undoValue(step, v, s.values[v])
		}
	}
}

// undoCopy goes from a statement to the value that it hands on. Constants are shared, so the statement has their place.
func (s *slicer) undoCopy(step *machine.Step, at, from ir.Value, next *link) {
	if step.Unit.IR.Stmts[from].Kind != ir.Const {
		s.need(from, next)
		return
	}
	here := linkAt(step, at)
	here.action, here.value = made, step.Values[from].Bits
	s.ends = append(s.ends, s.before(next, here))
}

func (s *slicer) undoValue(step *machine.Step, v ir.Value, next *link) {
	switch stmt, here := &step.Unit.IR.Stmts[v], linkAt(step, v); {
	case stmt.Kind == ir.Const:
	case stmt.Kind == ir.Get:
		if stmt.Reg != ir.RSP && (stmt.Reg != ir.RBP || here.value-step.SP > largestFrame) {
			want(s.registers, stmt.Reg, next)
		}
	case stmt.Kind == ir.Load:
		s.undoLoad(step, stmt, here, next)
	case stmt.Kind == ir.Compute && stmt.Op == bv.Select:
		s.undoCopy(step, v, stmt.Args[2-step.Values[stmt.Args[0]].Bits], next)
		here.action, here.detours = computed, lesserOperand
		s.need(stmt.Args[0], s.before(next, here))
	default:
		s.undoOperation(step, stmt, here, next)
	}
}

const largestFrame = 1 << 20

func (s *slicer) undoStore(step *machine.Step, stmt *ir.Stmt, here link) {
	here.action, here.addr, here.value = stored, step.Values[stmt.Args[0]].Bits, step.Values[stmt.Args[1]].Bits
	var next *link
	for addr := here.addr; addr < here.addr+uint64(here.size) && len(s.bytes) > 0; addr++ {
		if l := s.bytes[addr]; l != nil && isNearer(l, next) {
			next = l
		}
		delete(s.bytes, addr)
	}
	switch forwarded := s.values[stmt.Args[1]]; {
	case next == nil && forwarded != nil: // the lifter has left out the load that follows
		s.values[stmt.Args[1]] = s.before(forwarded, here)
	case next == nil:
	case step.Unit.IR.Stmts[stmt.Args[1]].Kind == ir.Const:
		s.ends = append(s.ends, s.before(next, here))
	default:
		s.need(stmt.Args[1], s.before(next, here))
	}
}

func (s *slicer) undoLoad(step *machine.Step, stmt *ir.Stmt, here link, next *link) {
	here.action, here.addr = loaded, step.Values[stmt.Args[0]].Bits
	l := s.before(next, here)
	if region := s.regionAt(here.addr); region != nil && !region.Allows(memory.Write) {
		if step.Unit.IR.Stmts[stmt.Args[0]].Kind == ir.Const {
			s.ends = append(s.ends, l)
		}
		s.need(stmt.Args[0], l) // a table
		return
	}
	for addr := here.addr; addr < here.addr+uint64(here.size); addr++ {
		want(s.bytes, addr, l)
	}
	here.detours = throughAddress
	s.need(stmt.Args[0], s.before(next, here))
}

func (s *slicer) undoOperation(step *machine.Step, stmt *ir.Stmt, here link, next *link) {
	operands := slices.DeleteFunc(slices.Clone(stmt.Operands()), func(v ir.Value) bool { return step.Unit.IR.Stmts[v].Kind == ir.Const })
	for _, v := range operands {
		if stmt.Op == bv.Extract || stmt.Op == bv.ZExt || stmt.Op == bv.SExt {
			s.need(v, next)
			continue
		}
		here.action, here.detours = computed, 0
		for _, other := range operands {
			here.detours = max(here.detours, s.detourPast(step, stmt, v, other))
		}
		l := s.before(next, here)
		if s.need(v, l); stmt.Op == bv.Add && len(operands) == 1 && l.detours == 0 {
			s.stepped = l
		}
	}
}

func (s *slicer) regionAt(addr uint64) *memory.Region {
	if i := slices.IndexFunc(s.regions, func(r memory.Region) bool { return r.Start <= addr && addr < r.End }); i >= 0 {
		return &s.regions[i]
	}
	return nil
}

// bestEnd returns the start of the chain. Bytes that nothing has written are arguments, if they lie above the first stack.
func (s *slicer) bestEnd() (best *link) {
	var firstSP uint64
	m := s.recording.machine
	m.Enter(s.recording.snapshots[0].Clone(), func() { firstSP = m.Reg(ir.RSP).Bits })
	for _, addr := range slices.Sorted(maps.Keys(s.bytes)) {
		if l := s.bytes[addr]; addr > firstSP {
			s.ends = append(s.ends, s.before(l, link{action: read, pc: l.pc, calls: l.calls, addr: addr}))
		} else {
			s.ends = append(s.ends, l)
		}
	}
	for _, r := range slices.Sorted(maps.Keys(s.registers)) {
		s.ends = append(s.ends, s.registers[r])
	}
	cost := func(l *link) int {
		if l.action == read {
			return l.detours
		}
		return l.detours + besideInput
	}
	for _, l := range s.ends {
		switch {
		case best == nil, cost(l) < cost(best):
			best = l
		case cost(l) > cost(best):
		case l.action == read && (best.action != read || isNearer(l, best)), best.action != read && l.depth > best.depth:
			best = l
		}
	}
	return best
}
