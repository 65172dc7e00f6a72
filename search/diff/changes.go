package diff

import (
	"bytes"
	"context"
	"debug/elf"
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/testcase"
)

// changes are where the code of the builds differs. They only steer the search: no verdict rests on them.
type changes struct {
	functions []changedFunction
	inOld     map[*cfg.Function]bool // the partners of those
	unmatched []string               // the modules of which too much differs
}

// A changedFunction is one of the new build, with the blocks that the old build lacks.
type changedFunction struct {
	*cfg.Function
	module  *guest.Module
	changed []*cfg.Block
}

// findChanges returns nil if ctx ends first.
func findChanges(ctx context.Context, programs both[*guest.Program]) *changes {
	c := &changes{inOld: map[*cfg.Function]bool{}}
	for _, module := range programs[after].Counted() {
		old := counterpart(module, programs)
		if old != nil && bytes.Equal(old.File.Data, module.File.Data) {
			continue
		}
		if old == nil || !sharesCode(old, module) || !c.add(ctx, old, module) {
			c.unmatched = append(c.unmatched, module.Name)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return c
}

// counterpart returns the old build's module for one of the new, or nil.
func counterpart(module *guest.Module, programs both[*guest.Program]) *guest.Module {
	if module == programs[after].Main() {
		return programs[before].Main()
	}
	for _, old := range programs[before].Modules() {
		if old.Name == module.Name {
			return old
		}
	}
	return nil
}

// sharesCode looks for samples of the new code in the old file, which spares unrelated builds their analysis.
// Many samples hold an address, so even a build with one change has only some of them.
func sharesCode(old, current *guest.Module) bool {
	const samples, sampleSize, leastShared, smallCode = 100, 24, 10, 8 << 10
	if current.CodeSize() < smallCode {
		return true
	}
	shared, stride := 0, uint64(current.CodeSize()/samples)
	for _, s := range current.File.Segments {
		for addr := s.Addr; s.Flags&elf.PF_X != 0 && addr < s.Addr+s.FileSize && shared < leastShared; addr += stride {
			if sample, ok := current.File.Bytes(addr, sampleSize); ok && bytes.Contains(old.File.Data, sample) {
				shared++
			}
		}
	}
	return shared == leastShared
}

// add reports false if over a third of the module's blocks have changed, which is no longer a place to head for.
func (c *changes) add(ctx context.Context, old, current *guest.Module) bool {
	graphs := both[*cfg.Graph]{old.Graph(), current.Graph()}
	listings := both[listing]{listingOf(ctx, graphs[before]), listingOf(ctx, graphs[after])}
	if ctx.Err() != nil || graphs[before].Abandoned || graphs[after].Abandoned {
		return false
	}
	m := match(listings, both[*cfg.Function]{graphs[before].Main, graphs[after].Main})
	oldCode := map[hash]bool{}
	for _, f := range listings[before] {
		oldCode[f.code] = true
	}
	var found []changedFunction
	blocks := 0
	for _, f := range listings[after] {
		if f.Import != "" || f.partner == nil && oldCode[f.code] { // a stub, or one of several that are alike
			continue
		}
		if changed := m.changedBlocks(f); changed != nil {
			found, blocks = append(found, changedFunction{f.Function, current, changed}), blocks+len(changed)
		}
	}
	if 3*blocks > len(graphs[after].Blocks) {
		return false
	}
	for _, f := range found {
		if partner := listings[after][f.Index].partner; partner != nil {
			c.inOld[partner.Function] = true
		}
	}
	c.functions = append(c.functions, found...)
	return true
}

// isInOld reports whether an address of a run of the old build lies in a function that has changed.
func (c *changes) isInOld(module *guest.Module, addr uint64) bool {
	if module == nil || !module.HasGraph() {
		return false
	}
	b := module.Graph().BlockAt(addr - module.Bias)
	return b != nil && c.inOld[b.Function]
}

func (f changedFunction) hasRun(b *cfg.Block, ran *coverage.Set) bool {
	return ran.Has(f.module.Bias + b.Addr)
}

// account says how much of each function's change has run.
func (c *changes) account(ran *coverage.Set) *testcase.Changes {
	account := &testcase.Changes{Functions: []testcase.ChangedFunction{}, Unmatched: c.unmatched}
	for _, f := range c.functions {
		missed := slices.DeleteFunc(slices.Clone(f.changed), func(b *cfg.Block) bool { return f.hasRun(b, ran) })
		account.Functions = append(account.Functions, testcase.ChangedFunction{
			Name: f.Name(), Place: f.module.Describe(slices.Concat(missed, f.changed)[0].Addr),
			Blocks: len(f.changed), Reached: len(f.changed) - len(missed),
		})
	}
	return account
}
