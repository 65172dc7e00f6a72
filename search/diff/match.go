package diff

import (
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
)

// A matching gives the functions of two builds of one file their partners.
type matching struct {
	listings both[listing]
	matched  []*function // of the new build, in the order in which they got one
}

// match goes from the surest evidence to the weakest.
func match(listings both[listing], mains both[*cfg.Function]) *matching {
	m := &matching{listings: listings}
	m.byKey(func(f *function) (h hash) {
		if name := f.Name(); !strings.HasPrefix(name, "sub_") {
			addText(&h, name)
		}
		return h
	})
	m.join(m.listed(before, mains[before]), m.listed(after, mains[after]))
	m.byKey(func(f *function) hash { return f.code })
	m.byKey(func(f *function) hash { return f.mentions })
	m.spread(callees, callers)
	m.spread(callees, callers, m.successor)
	return m
}

// byKey joins the functions whose key no other of their build has. Zero is no key.
func (m *matching) byKey(keyOf func(*function) hash) {
	holders := both[map[hash][]*function]{{}, {}}
	var keys []hash
	for s, all := range m.listings {
		for _, f := range all {
			if f.partner == nil {
				key := keyOf(f)
				holders[s][key], keys = append(holders[s][key], f), append(keys, key)
			}
		}
	}
	for _, key := range keys {
		if old, current := holders[before][key], holders[after][key]; key != 0 && len(old) == 1 && len(current) == 1 {
			m.join(old, current)
		}
	}
}

// join makes partners of two lists' functions in their order, if the lists are equally long.
func (m *matching) join(old, current []*function) {
	for i := 0; i < len(old) && len(old) == len(current); i++ {
		if old[i].partner == nil && current[i].partner == nil {
			old[i].partner, current[i].partner, m.matched = current[i], old[i], append(m.matched, current[i])
		}
	}
}

// listed returns those of some functions that have no partner yet, each once.
func (m *matching) listed(s side, functions ...*cfg.Function) (single []*function) {
	seen := map[*cfg.Function]bool{nil: true}
	for _, f := range functions {
		if !seen[f] && m.listings[s][f.Index].partner == nil {
			seen[f], single = true, append(single, m.listings[s][f.Index])
		}
	}
	return single
}

// A relation returns some neighbours of a function.
type relation func(side, *function) []*cfg.Function

// spread joins the neighbours of partners, and theirs in turn.
func (m *matching) spread(relations ...relation) {
	for i := 0; i < len(m.matched); i++ {
		f := m.matched[i]
		for _, neighbours := range relations {
			m.join(m.listed(before, neighbours(before, f.partner)...), m.listed(after, neighbours(after, f)...))
		}
	}
}

func callees(_ side, f *function) (all []*cfg.Function) {
	for _, b := range f.Blocks {
		all = append(all, b.Callee)
	}
	return all
}

func callers(_ side, f *function) (all []*cfg.Function) {
	for _, call := range f.Callers {
		all = append(all, call.Function)
	}
	return all
}

// successor returns the next function in the file, since linkers keep the order of the source.
func (m *matching) successor(s side, f *function) []*cfg.Function {
	if f.Index+1 == len(m.listings[s]) {
		return nil
	}
	return []*cfg.Function{m.listings[s][f.Index+1].Function}
}

// changedBlocks returns those of a function of the new build that have no equal in its partner.
// If only the edges differ, or blocks are gone, the entry stands for that.
func (m *matching) changedBlocks(f *function) (changed []*cfg.Block) {
	if f.partner == nil {
		return f.Blocks
	}
	unused := map[hash]int{}
	for _, b := range f.partner.Blocks {
		unused[m.withCallee(before, b)]++
	}
	for _, b := range f.Blocks {
		if key := m.withCallee(after, b); unused[key] > 0 {
			unused[key]--
		} else {
			changed = append(changed, b)
		}
	}
	if changed == nil && f.code != f.partner.code {
		return []*cfg.Block{f.Entry}
	}
	return changed
}

// withCallee returns a block's hash with that of the function which it calls, as the old build has it.
func (m *matching) withCallee(s side, b *cfg.Block) hash {
	h := m.listings[s][b.Function.Index].blocks[b.Position]
	if b.Callee != nil {
		callee := m.listings[s][b.Callee.Index]
		if s == after && callee.partner != nil {
			callee = callee.partner
		}
		h.add(uint64(callee.code))
	}
	return h
}
