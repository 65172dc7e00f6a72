package concolic

import (
	"errors"
	"slices"

	"github.com/binexec/binexec/search/engine"
)

// knowledge is what the inputs have taught so far, as a checkpoint and a task hold it.
type knowledge struct {
	Edges       []uint32            // each shifted left by eight bits, above its buckets
	Acceptances []engine.Acceptance // of those edges
	Attempts    attemptList
	Constants   []constant
}

// An attemptList is two columns, which are far quicker to pack than a map.
type attemptList struct {
	Keys    []uint64
	Records []uint32
}

func (x *explorer) knowledge() knowledge {
	edges, acceptances := x.coverage.list()
	return knowledge{edges, acceptances, x.attempts.list(), x.constants.all()}
}

func (x *explorer) learn(k knowledge) error {
	isOutOfRange := func(edge uint32) bool { return edge>>8 >= 1<<edgeBits }
	isMisfit := func(c constant) bool { return len(c.Word) > longestConstant }
	if len(k.Attempts.Keys) != len(k.Attempts.Records) || slices.ContainsFunc(k.Edges, isOutOfRange) || slices.ContainsFunc(k.Constants, isMisfit) {
		return errors.New("a table is out of shape")
	}
	x.coverage.addList(k.Edges, k.Acceptances)
	x.attempts.merge(k.Attempts)
	for _, c := range k.Constants {
		x.constants.add(c.Site, []byte(c.Word))
	}
	return nil
}

// An entryList is entries as a checkpoint, a task and a reply hold them.
type entryList struct {
	Entries  []entryRecord
	Blobs    []blob
	Lineages []lineageRecord
}

// An entryRecord numbers blobs and lineages from one, so that zero is none.
type entryRecord struct {
	Class                      class
	Input, Course, Lineage     int
	Distance                   uint32
	Gain, Serial, From, Length int
	Instructions               uint64
	Retries, IsProposed        bool
	HasRoom                    bool
	Merit                      merit
}

// A numbering gives each of some things its number, from one.
type numbering[T any] struct {
	list    []*T
	numbers map[*T]int
}

func (n *numbering[T]) of(x *T) int {
	if x != nil && n.numbers[x] == 0 {
		if n.numbers == nil {
			n.numbers = map[*T]int{}
		}
		n.list = append(n.list, x)
		n.numbers[x] = len(n.list)
	}
	return n.numbers[x]
}

// A lister makes an entryList.
type lister struct {
	entries  []entryRecord
	blobs    numbering[blob]
	lineages numbering[lineage]
}

func (l *lister) add(e *entry) {
	l.entries = append(l.entries, entryRecord{
		Class: e.class, Input: l.blobs.of(e.input), Course: l.blobs.of(e.course), Lineage: l.lineages.of(e.lineage),
		Distance: e.distance, Gain: e.gain, Serial: e.serial, From: e.from, Length: e.length,
		Instructions: e.instructions, Retries: e.retries, IsProposed: e.origin == proposed, Merit: e.merit, HasRoom: e.hasRoom,
	})
}

// list leaves the blobs to the caller.
func (l *lister) list() entryList {
	list := entryList{Entries: l.entries}
	for _, line := range l.lineages.list {
		list.Lineages = append(list.Lineages, line.record())
	}
	return list
}

// fill gives a list for another process the bytes of its blobs.
func (l *lister) fill(list *entryList, s *spillStore) error {
	for _, b := range l.blobs.list {
		data, err := s.get(b)
		if err != nil {
			return err
		}
		list.Blobs = append(list.Blobs, blob{Size: len(data), Data: data})
	}
	return nil
}

// check makes sure that the entries can be used. Unless isPacked, the blobs must hold their bytes.
func (l *entryList) check(maxSize int, isPacked bool) error {
	for _, b := range l.Blobs {
		if b.Size < 0 || isPacked != (b.Pack != "") || !isPacked && len(b.Data) != b.Size {
			return errors.New("an input lacks its bytes")
		}
	}
	for _, r := range l.Entries {
		switch {
		case r.Class >= classes || min(r.Input-1, r.Course, r.Lineage) < 0 || max(r.Input, r.Course) > len(l.Blobs) || r.Lineage > len(l.Lineages):
			return errors.New("an entry refers to nothing")
		case l.Blobs[r.Input-1].Size > maxSize:
			return errors.New("an input is too large")
		}
	}
	return nil
}

// entries returns those of a list that has been checked, and all its lineages. The first of them are merged into known.
func (l *entryList) entries(blobs []*blob, known []*lineage) (entries []*entry, lineages []*lineage) {
	lineages = slices.Clone(known)
	for i, record := range l.Lineages {
		if i == len(lineages) {
			lineages = append(lineages, newLineage())
		}
		lineages[i].merge(record)
	}
	for _, r := range l.Entries {
		e := &entry{
			class: r.Class, input: numbered(blobs, r.Input), course: numbered(blobs, r.Course), lineage: numbered(lineages, r.Lineage),
			distance: r.Distance, gain: r.Gain, serial: r.Serial, from: r.From, length: r.Length, instructions: r.Instructions, retries: r.Retries,
			merit: r.Merit, hasRoom: r.HasRoom,
		}
		if r.IsProposed {
			e.origin = proposed
		}
		entries = append(entries, e)
	}
	return entries, lineages
}

func numbered[T any](list []*T, number int) *T {
	if number == 0 {
		return nil
	}
	return list[number-1]
}
