package concolic

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
)

// A prefix is the start of a run that inferred inputs have in common. An interpreter may spend nine tenths of a run there.
type prefix struct {
	uses   int
	usedAt uint64          // the runner's work then
	origin *machine.Origin // nil until it has been used enough, or if it saves little
	counts []count
	// instructions is its length.
	instructions uint64
}

// prefixes are those of one worker's runner.
type prefixes struct {
	byHash map[uint64]*prefix
	kept   []*prefix      // those with an origin
	latest *machine.State // where the one that is being run may end
}

// A cut says where a prefix ends.
type cut uint8

const (
	atFile    cut = iota // at the first use of a file, for inputs that differ only in the content of files
	atOperand            // at the first use of an argument or a file, for those with as many arguments
)

// skeleton returns what of an input has an effect before atOperand. An argument that is used as a name must lead to the working directory.
func skeleton(parts syminput.Parts) (kept syminput.Parts, ok bool) {
	for _, p := range parts {
		switch {
		case p.Kind == syminput.Argument && p.Room >= linux.ArgumentSlot, p.Kind == syminput.Socket:
			return nil, false
		case p.Kind == syminput.Argument:
			kept = slices.Insert(kept, 0, syminput.Part{Kind: p.Kind, Data: []byte("A")})
		case p.Kind != syminput.Stdin && p.Kind != syminput.FilePart:
			kept = append(kept, p)
		}
	}
	return kept, true
}

// of returns that of some parts, whatever their files hold.
func (all *prefixes) of(seed maphash.Seed, parts syminput.Parts) *prefix {
	const mostHashes = 1 << 12
	var hash maphash.Hash
	hash.SetSeed(seed)
	for i := range parts {
		p := &parts[i]
		hash.Write([]byte{byte(p.Kind), byte(p.Number), byte(p.Number >> 8), byte(len(p.Name))})
		if hash.WriteString(p.Name); !isFile(*p) {
			hash.Write(p.Data)
		}
	}
	if len(all.byHash) >= mostHashes {
		maps.DeleteFunc(all.byHash, func(_ uint64, p *prefix) bool { return p.origin == nil })
	}
	if all.byHash[hash.Sum64()] == nil {
		all.byHash[hash.Sum64()] = new(prefix)
	}
	return all.byHash[hash.Sum64()]
}

func isFile(p syminput.Part) bool { return p.HasText() && !p.IsString() }

// startLate returns a state of the runner that is about to use an inferred input, behind as long a prefix as there is up to a cut.
func (d *stream) startLate(w *worker, data []byte, at cut) *machine.State {
	parts, m := syminput.Unpack(data), w.runner
	w.skipped = 0
	isTyped := slices.ContainsFunc(parts, func(p syminput.Part) bool { return p.Kind == syminput.Stream && p.Number == 0 })
	if at == atFile && !isTyped && slices.ContainsFunc(parts, isFile) {
		if s := w.prefixes.resume(w, parts, func() *machine.State { return d.startLate(w, data, atOperand) }); s != nil {
			m.Enter(s, func() { m.OS().(*linux.Kernel).RefillParts(parts) })
			return s
		}
	}
	if bare, ok := skeleton(parts); ok && !isTyped {
		if s := w.prefixes.resume(w, bare, func() *machine.State { return d.startWatched(w, bare.Pack()) }); s != nil {
			if m.Enter(s, func() { ok = m.OS().(*linux.Kernel).RefillOperands(m, d.form.(*wholeInput).stated, data) }); !ok {
				w.hits.collect()
				return nil
			}
			return s
		}
	}
	w.skipped = 0
	return d.filled(m, m.Rewind(w.origin), data)
}

func (d *stream) startWatched(w *worker, data []byte) *machine.State {
	s := d.filled(w.runner, w.runner.Rewind(w.origin), data)
	if w.skipped = 0; s != nil {
		watchArguments(w.runner, s, true)
	}
	return s
}

func watchArguments(m *machine.Machine, s *machine.State, isWatched bool) {
	addr, size := guest.Kernel(s).AddedArguments()
	m.Enter(s, func() { m.Memory().Watch(addr, size, isWatched) })
}

// Access implements machine.Watcher. It ends a prefix.
func (all *prefixes) Access(m *machine.Machine, _, _ uint64, _ memory.Perm) {
	all.latest = m.Snapshot()
	m.Pause()
}

// resume returns a state behind the prefix of some parts, or nil. Once that is in demand, it is run from the state that start gives.
func (all *prefixes) resume(w *worker, parts syminput.Parts, start func() *machine.State) *machine.State {
	const usesBefore = 4
	p := all.of(w.tried.seed, parts)
	if p.uses++; p.uses == usesBefore {
		all.run(w, p, start())
	}
	if p.origin == nil {
		return nil
	}
	w.hits.preset(p.counts)
	w.skipped, p.usedAt = p.instructions, w.runner.Work()
	return w.runner.Rewind(p.origin)
}

func (all *prefixes) run(w *worker, p *prefix, s *machine.State) {
	const leastSaved, longest, mostKept = 10_000, 500_000_000, 64
	if s == nil {
		return
	}
	m := w.runner
	m.Enter(s, func() { m.OS().(*linux.Kernel).PauseAtTap(func(m *machine.Machine) { all.latest = m.Snapshot() }) })
	before, stop := s.Instructions(), m.Run(s, longest)
	counts := w.hits.counts()
	w.hits.collect()
	if stop != machine.Paused || all.latest.Instructions() < before+leastSaved {
		return
	}
	watchArguments(w.runner, all.latest, false)
	p.origin, p.counts, p.instructions = machine.NewOrigin(all.latest), counts, w.skipped+all.latest.Instructions()-before
	if len(all.kept) < mostKept {
		all.kept = append(all.kept, p)
		return
	}
	idlest := slices.MinFunc(all.kept, func(a, b *prefix) int { return cmp.Compare(a.usedAt, b.usedAt) })
	all.kept[slices.Index(all.kept, idlest)], *idlest = p, prefix{}
}
