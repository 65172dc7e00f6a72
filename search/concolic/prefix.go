package concolic

import (
	"hash/maphash"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
)

// A prefix is what inferred inputs have in common that differ only in the content of files: their run up to the first use of one.
// An interpreter may spend nine tenths of a run there.
type prefix struct {
	uses   int
	origin *machine.Origin // nil until it has been used enough, or if it saves little
	counts []count
	// instructions is its length.
	instructions uint64
}

// prefixes are those of one worker's runner.
type prefixes struct {
	byHash map[uint64]*prefix
	kept   []*prefix // those with an origin, the oldest first
}

// of returns nil if an input has no file to replace.
func (all *prefixes) of(seed maphash.Seed, parts syminput.Parts) *prefix {
	const mostHashes = 1 << 12
	var hash maphash.Hash
	hash.SetSeed(seed)
	hasFile := false
	for i := range parts {
		p := &parts[i]
		if p.Kind == syminput.Stream && p.Number == 0 {
			return nil
		}
		hash.Write([]byte{byte(p.Kind), byte(p.Number), byte(p.Number >> 8), byte(len(p.Name))})
		if hash.WriteString(p.Name); p.HasText() && !p.IsString() {
			hasFile = true
		} else {
			hash.Write(p.Data)
		}
	}
	if !hasFile {
		return nil
	}
	if len(all.byHash) == mostHashes || all.byHash == nil {
		all.byHash, all.kept = map[uint64]*prefix{}, nil
	}
	if all.byHash[hash.Sum64()] == nil {
		all.byHash[hash.Sum64()] = new(prefix)
	}
	return all.byHash[hash.Sum64()]
}

// startLate returns a state of the runner that has an input's prefix behind it, or nil.
func (d *stream) startLate(w *worker, data []byte) *machine.State {
	const usesBefore = 4
	parts := syminput.Unpack(data)
	p := w.prefixes.of(w.tried.seed, parts)
	if p == nil || !d.allows(data) {
		return nil
	}
	if p.uses++; p.uses == usesBefore {
		d.runPrefix(w, p, data)
	}
	if p.origin == nil {
		return nil
	}
	s := w.runner.Rewind(p.origin)
	w.runner.Enter(s, func() { w.runner.OS().(*linux.Kernel).RefillParts(parts) })
	w.hits.preset(p.counts)
	w.skipped = p.instructions
	return s
}

func (d *stream) runPrefix(w *worker, p *prefix, data []byte) {
	const leastSaved, longest, mostKept = 10_000, 20_000_000, 32
	m := w.runner
	s := d.filled(m, m.Rewind(w.origin), data)
	if s == nil {
		return
	}
	var latest *machine.State
	m.Enter(s, func() { m.OS().(*linux.Kernel).PauseAtTap(func(m *machine.Machine) { latest = m.Snapshot() }) })
	before, stop := s.Instructions(), m.Run(s, longest)
	counts := w.hits.counts()
	w.hits.collect()
	if stop != machine.Paused || latest.Instructions() < before+leastSaved {
		return
	}
	p.origin, p.counts, p.instructions = machine.NewOrigin(latest), counts, latest.Instructions()-before
	if all := &w.prefixes; len(all.kept) == mostKept {
		*all.kept[0] = prefix{}
		all.kept = slices.Delete(all.kept, 0, 1)
	}
	w.prefixes.kept = append(w.prefixes.kept, p)
}
