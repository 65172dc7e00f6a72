package fuzzing

import (
	"hash/crc32"
	"math/rand/v2"
	"sync"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/posixmodel/memcheck/track"
)

// A limit is a bound that some instruction has come near, with the input that came nearest.
type limit struct {
	track.Reach
	input   Mutant
	earlier expr.Witness // the one that was nearest before
	isOpen  bool         // it is among those that are tried
	moves   bool         // its offset has differed between inputs
	tries   int          // mutants since it last came nearer
}

// limits are what tracked runs have measured. It is safe for concurrent use.
type limits struct {
	mutex   sync.Mutex
	waiting []Mutant // finds that have yet to be tracked
	paths   []Mutant // a sample of those that found nothing, for when no find waits
	byKey   map[uint64]*limit
	open    []*limit
	doubts  map[track.Doubt]Mutant
	tried   [1 << 12]uint32 // checksums of the latest mutants
}

func newLimits() *limits {
	return &limits{byKey: map[uint64]*limit{}, doubts: map[track.Doubt]Mutant{}}
}

// isFresh reports whether an input has not been made lately.
func (l *limits) isFresh(w expr.Witness) bool {
	sum := crc32.ChecksumIEEE(w.Bytes())
	l.mutex.Lock()
	defer l.mutex.Unlock()
	slot := &l.tried[sum%uint32(len(l.tried))]
	isFresh := *slot != sum
	*slot = sum
	return isFresh
}

// mostTries is how many mutants in a row may fail to bring a limit nearer, before it keeps no search from ending.
// One that has never moved gets firstTries.
const mostTries, firstTries = 64, 8

func (l *limits) add(input Mutant) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.waiting = append(l.waiting, input)
}

func (l *limits) addPath(input Mutant, random *rand.Rand) {
	const most = 32
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.paths) < most {
		l.paths = append(l.paths, input)
	} else {
		l.paths[random.IntN(most)] = input
	}
}

// isUnfinished reports whether an input has yet to be tracked, or a limit to be tried enough.
func (l *limits) isUnfinished() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, open := range l.open {
		if open.tries < mostTries {
			return true
		}
	}
	return len(l.waiting)+len(l.paths) > 0
}

// next returns an input to track as it is or, if isLimit is set, one to change, with the one that it has bettered.
func (l *limits) next(random *rand.Rand) (input Mutant, earlier expr.Witness, isLimit bool) {
	const rivals = 8
	l.mutex.Lock()
	defer l.mutex.Unlock()
	queue, odds := &l.waiting, 2
	if len(l.waiting) == 0 {
		queue, odds = &l.paths, 4
	}
	if last := len(*queue) - 1; last >= 0 && (len(l.open) == 0 || random.IntN(odds) == 0) {
		input, *queue = (*queue)[last], (*queue)[:last]
		return input, earlier, false
	}
	if len(l.open) == 0 {
		return input, earlier, false
	}
	best := pick(random, l.open)
	for range rivals {
		if other := pick(random, l.open); other.tries < best.tries {
			best = other
		}
	}
	best.tries++
	return best.input, best.earlier, true
}

// take notes what an input has reached, and reports whether that is nearer to some limit than any before.
func (l *limits) take(input Mutant, reaches []track.Reach) (isNearer bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, r := range reaches {
		known := l.byKey[r.Key]
		if known == nil {
			known = &limit{Reach: r, input: input, earlier: input.Witness}
			l.byKey[r.Key] = known
		}
		switch moves := r.Offset != known.Offset; {
		case known.isOpen && moves && !known.moves:
			known.moves, known.tries = true, 0
		case known.isOpen:
		case moves:
			known.isOpen, known.moves, l.open = true, true, append(l.open, known)
		case r.Varies && r.Room > 0: // a loop, which the input may or may not bound
			known.isOpen, known.tries, l.open = true, mostTries-firstTries, append(l.open, known)
		}
		if known.isOpen && r.Room < known.Room {
			known.Reach, known.earlier, known.input, known.tries, isNearer = r, known.input.Witness, input, 0, true
		}
	}
	return isNearer
}

// settle notes an input's doubts, and returns the earlier inputs whose doubts have since become errors.
func (l *limits) settle(layout *track.Layout, input Mutant, doubts []track.Doubt) (erring []Mutant) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, d := range doubts {
		if _, isKnown := l.doubts[d]; !isKnown {
			l.doubts[d] = input
		}
	}
	for d, doubted := range l.doubts {
		if doubted.Witness != (expr.Witness{}) && layout.IsSettled(d) {
			erring, l.doubts[d] = append(erring, doubted), Mutant{}
		}
	}
	return erring
}
