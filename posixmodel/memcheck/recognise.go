package memcheck

import (
	"context"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// An allocator gives a block this large a mapping of its own, which makes its effects easy to tell.
const (
	large     = 40 << 20
	overhead  = 1 << 20
	alignment = 1 << 16

	probeBudget = 10_000
)

// A prober runs functions in copies of a concrete process whose C library is set up.
type prober struct {
	m       *machine.Machine
	process *machine.State
	entered map[uint64]uint64 // the blocks of the last call, each with its first argument
}

func newProber(code *machine.Code, process *machine.State) *prober {
	p := &prober{process: process}
	p.m = machine.New(machine.Config{Code: code, Observer: p})
	return p
}

func (p *prober) Edge(m *machine.Machine, _, to *machine.Unit) bool {
	if p.entered != nil {
		p.entered[to.IR.Addr()] = m.Reg(ir.RDI).Bits
	}
	return p.entered != nil
}

type outcome struct {
	*machine.State
	result uint64
	growth int64 // of the address space
}

// call returns an outcome with no state if the function did not return.
func (p *prober) call(s *machine.State, function, first, second uint64) outcome {
	after, result, ok := p.m.Call(s, function, probeBudget, first, second, 0, 0, 0, 0)
	if !ok {
		return outcome{}
	}
	return outcome{after, result, mapped(after) - mapped(s)}
}

func mapped(s *machine.State) (size int64) {
	for _, r := range s.Regions() {
		size += int64(r.End - r.Start)
	}
	return size
}

func (o outcome) grewBy(size int64) bool {
	return o.State != nil && size-overhead < o.growth && o.growth < size+overhead
}

func (o outcome) returnsBlock(size uint64) bool {
	r := o.RegionAt(o.result)
	return r != nil && r.Allows(memory.Write) && o.result%16 == 0 && o.result+size <= r.End
}

// allocates reports whether the call returned a mapping of that size. sbrk's do not count.
func (o outcome) allocates(size uint64) bool {
	return o.grewBy(int64(size)) && o.returnsBlock(size) && o.RegionAt(o.result).Name != "[heap]"
}

func (p *prober) isMalloc(f uint64) bool {
	const tiny, tries = 24, 8
	if !p.call(p.process, f, large, 3).allocates(large) {
		return false
	}
	if huge := p.call(p.process, f, 1<<62, 3); huge.State == nil || huge.result != 0 {
		return false
	}
	last := outcome{State: p.process}
	for range tries {
		next := p.call(last.State, f, tiny, 3)
		if next.State == nil || !next.returnsBlock(tiny) {
			return false
		}
		if distance := max(next.result, last.result) - min(next.result, last.result); tiny <= distance && distance <= zoneAfter {
			return true
		}
		last = next
	}
	return false
}

// innermost returns the functions that do not merely wrap another of the list.
func (p *prober) innermost(functions []uint64, run func(f uint64)) []uint64 {
	return slices.DeleteFunc(slices.Clone(functions), func(f uint64) bool {
		entered := p.follow(func() { run(f) })
		return slices.ContainsFunc(functions, func(other uint64) bool { _, ok := entered[other]; return ok && other != f })
	})
}

func (p *prober) follow(run func()) map[uint64]uint64 {
	p.entered = map[uint64]uint64{}
	defer func() { p.entered = nil }()
	p.m.Relink()
	run()
	return p.entered
}

// IsMalloc reports whether a function behaves as the C library's malloc does.
func IsMalloc(code *machine.Code, process *machine.State, function uint64) bool {
	return newProber(code, process).isMalloc(function)
}

// FindAllocator tells the allocator's entries among a program's functions by what
// they do. It returns nil unless it finds both malloc and free before ctx ends.
func FindAllocator(ctx context.Context, code *machine.Code, process *machine.State, candidates []uint64) map[uint64]Function {
	p := newProber(code, process)
	defer context.AfterFunc(ctx, p.m.Interrupt)()
	var mallocs, callocs []uint64
	for _, f := range candidates {
		if o := p.call(process, f, large, 3); o.allocates(3 * large) {
			callocs = append(callocs, f)
		} else if o.allocates(large) && p.isMalloc(f) {
			mallocs = append(mallocs, f)
		}
	}
	for _, malloc := range p.innermost(mallocs, func(f uint64) { p.call(process, f, large, 3) }) {
		found := p.findKin(malloc, callocs, candidates)
		if found == nil {
			continue
		}
		if front := p.frontOf(malloc, mallocs, found); front != malloc {
			return p.findKin(front, callocs, candidates)
		}
		return found
	}
	return nil
}

// frontOf returns the function that serves freed blocks from a cache before it calls malloc, or
// else malloc. The malloc of glibc 2.43 is such a front.
func (p *prober) frontOf(malloc uint64, mallocs []uint64, allocator map[uint64]Function) uint64 {
	const tiny = 24
	held := p.call(p.process, malloc, tiny, 3)
	var freed outcome
	for f, kind := range allocator {
		if kind == Free {
			freed = p.call(held.State, f, held.result, 0)
		}
	}
	fronts := slices.DeleteFunc(slices.Clone(mallocs), func(f uint64) bool {
		return freed.State == nil || p.call(freed.State, f, tiny, 3).result != held.result
	})
	if len(fronts) == 0 || slices.Contains(fronts, malloc) {
		return malloc
	}
	return append(p.innermost(fronts, func(f uint64) { p.call(p.process, f, large, 3) }), malloc)[0]
}

// findKin returns the entries of the allocator that a malloc belongs to.
func (p *prober) findKin(malloc uint64, callocs, candidates []uint64) map[uint64]Function {
	users := p.findUsers(p.call(p.process, malloc, large, 3), candidates)
	if len(users[Free]) != 1 {
		return nil
	}
	found := map[uint64]Function{}
	for kind, functions := range users {
		for _, f := range functions {
			found[f] = kind
		}
	}
	found[malloc] = Malloc
	for _, f := range callocs {
		// A program's own wrapper may ask for more than it is asked.
		if size, wraps := p.follow(func() { p.call(p.process, f, large, 3) })[malloc]; !wraps || size == 3*large {
			found[f] = Calloc
		}
	}
	for _, f := range candidates {
		if p.isMemalign(f, users[Free][0]) {
			found[f] = Memalign
		}
	}
	return found
}

// findUsers finds the functions that take a block.
func (p *prober) findUsers(held outcome, candidates []uint64) map[Function][]uint64 {
	users := map[Function][]uint64{}
	run := func(f uint64) outcome { return p.call(held.State, f, held.result, 2*large) }
	for _, f := range candidates {
		switch o := run(f); {
		case o.grewBy(large) && o.returnsBlock(2*large):
			users[Realloc] = append(users[Realloc], f)
		case o.grewBy(-large) && p.call(held.State, f, held.result, 0).grewBy(-large): // munmap needs a size
			users[Free] = append(users[Free], f)
		case o.grewBy(0) && o.result-large < 2*memory.PageSize && p.isUsableSize(f, held):
			users[UsableSize] = append(users[UsableSize], f)
		}
	}
	for kind, functions := range users {
		users[kind] = p.innermost(functions, func(f uint64) { run(f) })
	}
	return users
}

// isUsableSize tells malloc_usable_size from a function that happens to return such a number.
func (p *prober) isUsableSize(f uint64, held outcome) bool {
	none := p.call(held.State, f, 0, 0)
	return none.State != nil && none.result == 0 && p.call(held.State, f, held.result, 0).result-large < 2*memory.PageSize
}

func (p *prober) isMemalign(f, free uint64) bool {
	o := p.call(p.process, f, alignment, large)
	if !o.allocates(large) || o.result%alignment != 0 || !p.call(o.State, free, o.result, 0).grewBy(-large) {
		return false
	}
	return p.call(p.process, f, 2*alignment, large).result%(2*alignment) == 0
}
