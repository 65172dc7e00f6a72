package track

import "math/bits"

// A Reach says how near a run has come to some limit.
type Reach struct {
	// Key is the same in all runs: it stands for an instruction, or for the depth of the stack.
	Key uint64
	// Room is the least that was left, and Offset how far the run had then come.
	Room, Offset uint64
	// Varies says that the offset was not always the same. Of the distance from a start, which any scan varies, it says nothing.
	Varies bool
}

// Bits of a key, beside an instruction's address.
const (
	ofCounter uint64 = 1 << (56 + iota)
	ofStart
	ofSize
	ofStack
)

// reaches holds those of one run. Two keys seldom share a slot, and then the first has it.
type reaches struct {
	slots [1 << 14]uint16 // one more than an index of list
	list  []Reach
	// counters has, for a comparison, the last value, and how many times in a row it has grown by little.
	counters [1 << 10]struct{ key, value, streak uint64 }
}

func (r *reaches) reset() { *r = reaches{list: r.list[:0]} }

func hash(key uint64, size int) uint64 {
	slot, _ := bits.Mul64(key*0x9e3779b97f4a7c15, uint64(size))
	return slot
}

func (r *reaches) noteAccess(pc, before, after uint64) {
	r.note(pc, after, before)
	if before < nearStart {
		r.note(pc|ofStart, before, before)
	}
}

// nearStart is how near the start of an object an access must be, for that distance to count too.
const nearStart = 256

func (r *reaches) note(key, room, offset uint64) {
	slot := &r.slots[hash(key, len(r.slots))]
	if *slot == 0 {
		r.list = append(r.list, Reach{Key: key, Room: room, Offset: offset})
		*slot = uint16(len(r.list))
	} else if known := &r.list[*slot-1]; known.Key == key && known.Offset != offset {
		if known.Varies = key&ofStart == 0; room < known.Room {
			known.Room, known.Offset = room, offset
		}
	}
}

// noteCounter takes a value for a counter once it has gone up twice in small steps.
func (r *reaches) noteCounter(pc, value, limit uint64) {
	const longestStep = 8
	c := &r.counters[hash(pc, len(r.counters))]
	switch {
	case c.key == pc && value == c.value:
	case c.key == pc && value-c.value <= longestStep:
		c.streak++
	default:
		c.streak = 0
	}
	if c.key, c.value = pc, value; c.streak >= 2 && value <= limit && limit < farthest {
		r.note(pc|ofCounter, limit-value, value)
	}
}

// noteSize counts the bits that a size has left before it wraps.
func (r *reaches) noteSize(pc, size uint64) {
	r.note(pc|ofSize, uint64(bits.LeadingZeros64(size)), uint64(bits.Len64(size)))
}
