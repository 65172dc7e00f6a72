package seeds

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"
	"sync"
)

// attempts remembers what has been taken and tried, in all workers.
type attempts struct {
	mutex   sync.Mutex
	records map[key]record
}

type record struct {
	isTaken bool
	round   uint8
	count   uint16 // of the attempts in that round
}

// take notes that an input has made a choice.
func (a *attempts) take(choices []choice) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.records == nil {
		a.records = map[key]record{}
	}
	for i := range choices {
		if c := &choices[i]; c.isSampled {
			a.records[c.key] = record{isTaken: true}
		}
	}
}

// claim counts an attempt, unless an input has gone that way or the round has seen enough.
func (a *attempts) claim(k key, round, most int) (earlier int, ok bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	r := a.records[k]
	if int(r.round) != round {
		r.round, r.count = uint8(round), 0
	}
	if r.isTaken || int(r.count) >= most {
		return 0, false
	}
	r.count++
	a.records[k] = r
	return int(r.count) - 1, true
}

// release takes back an attempt that was not made.
func (a *attempts) release(k key) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !a.records[k].isTaken {
		delete(a.records, k)
	}
}

func (r record) pack() uint32 {
	if r.isTaken {
		return math.MaxUint32
	}
	return uint32(r.round)<<16 | uint32(r.count)
}

func unpackRecord(packed uint32) record {
	if packed == math.MaxUint32 {
		return record{isTaken: true}
	}
	return record{round: uint8(packed >> 16), count: uint16(packed)}
}

// changes lists the records that differ from some old ones.
func (a *attempts) changes(old map[key]record) (list attemptList) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for k, r := range a.records {
		if r != old[k] {
			list.Keys, list.Records = append(list.Keys, uint64(k)), append(list.Records, r.pack())
		}
	}
	return list
}

// merge keeps the further of two records.
func (a *attempts) merge(list attemptList) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.records == nil {
		a.records = make(map[key]record, len(list.Keys))
	}
	for i, k := range list.Keys {
		a.records[key(k)] = unpackRecord(max(list.Records[i], a.records[key(k)].pack()))
	}
}

// A flip is a choice that is to go the other way.
type flip struct {
	index    int
	distance uint32
	rarity   int  // lower is rarer
	isUnseen bool // no input has taken the edge
	isFirst  bool // it has not been tried in its context
}

// How often a choice is tried in a round.
const (
	attemptsPerEdge    = 24 // that no input takes
	attemptsPerContext = 1
	attemptsPerJump    = 3
)

// selectFlips returns what is worth trying on a trace, rarest first.
func (w *worker) selectFlips(t *trace, e *entry) (flips []flip) {
	w.attempts.take(t.choices)
	for i := range t.choices {
		c := &t.choices[i]
		f, ok := w.consider(c, e.retries)
		isOpen := e.lineage != nil && i >= e.from && c.isSampled && (c.In == nil || !w.isRuntime(c.site)) && (e.lineage.claim(c.key) || e.retries)
		if !ok {
			if !isOpen {
				continue
			}
			// What comes late is most likely what makes this input differ from the others.
			f = flip{rarity: 2*attemptsPerEdge + len(t.choices) - i}
		}
		if f.index = i; w.steers {
			f.distance = w.examiner.Distance(cmp.Or(c.Other, c.site), c.calls)
		}
		flips = append(flips, f)
	}
	slices.SortStableFunc(flips, func(x, y flip) int {
		return cmp.Or(cmp.Compare(x.distance, y.distance), cmp.Compare(x.rarity, y.rarity))
	})
	return flips
}

func (w *worker) consider(c *choice, retries bool) (f flip, ok bool) {
	claim := func(k key, most int) (int, bool) {
		if retries {
			most = math.MaxUint16 // which of the attempts so far were really made is not known
		}
		return w.attempts.claim(k, w.round, most)
	}
	if c.Fixed != nil {
		most := attemptsPerContext
		if c.isJump() {
			most = attemptsPerJump
		}
		if c.isSampled {
			f.rarity, ok = claim(c.key^1, most)
		}
		f.rarity += attemptsPerEdge
		return f, ok
	}
	if c.isSampled {
		_, f.isFirst = claim(c.key^1, attemptsPerContext)
	}
	// A loop over a table of names compares with another constant at each turn.
	if word := w.constantOf(c); word != nil {
		hash := fnv.New64a()
		hash.Write(word)
		_, isNew := claim(key(mix(c.site, hash.Sum64())), attemptsPerContext)
		f.isFirst = f.isFirst || isNew
	}
	if c.Other != 0 && !w.isRuntime(c.site) && !w.coverage.has(edgeOf(c.In.IR.End, c.Other)) && (c.isSampled || f.isFirst) {
		if f.rarity, f.isUnseen = claim(key(mix(c.site, c.Other)), attemptsPerEdge); f.isUnseen {
			return f, true
		}
	}
	f.rarity = attemptsPerEdge
	if !f.isFirst && c.isSampled && c.failsChecksum() {
		// Whatever lies behind it has not been seen with this content.
		return f, true
	}
	return f, f.isFirst
}

func (c *choice) isJump() bool { return c.Fixed != nil && c.In != nil && c.In.IsIndirect() }
