package concolic

import (
	"math"
	"sync"
)

// Some counts are kept among the attempts.
const (
	fleshedKey key = 1 + iota
	rejectedKey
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
	if r.count++; a.records == nil {
		a.records = map[key]record{}
	}
	a.records[k] = r
	return int(r.count) - 1, true
}

// raise notes how far an input has got before some failure, and reports whether none has got as far in the round.
func (a *attempts) raise(k key, round, progress int) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	next := record{round: uint8(round), count: uint16(min(progress+1, math.MaxUint16))}
	if a.records[k].pack() >= next.pack() {
		return false
	}
	a.records[k] = next
	return true
}

// count returns the attempts of the round, or one more than the progress that it has been raised to.
func (a *attempts) count(k key, round int) int {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if r := a.records[k]; int(r.round) == round {
		return int(r.count)
	}
	return 0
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

func (a *attempts) list() (list attemptList) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for k, r := range a.records {
		list.Keys, list.Records = append(list.Keys, uint64(k)), append(list.Records, r.pack())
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
