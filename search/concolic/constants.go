package concolic

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/bv"
)

// Limits on constants.
const (
	longestConstant  = 64
	constantsPerSite = 256
	// A site that gives more numbers than this computes them, as it would a checksum or an offset.
	numbersPerSite  = 8
	deepestConstant = 3 * longestConstant
)

// A constant is a word, and the site that first compared the input with it.
type constant struct {
	Site uint64
	Word string
}

// constants collects what the input is compared with.
type constants struct {
	mutex   sync.Mutex
	found   []constant
	known   map[string]bool
	perSite map[uint64]int
}

// add reports whether a word is among the constants. A site that counts through many adds only its first.
func (c *constants) add(site uint64, word []byte) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.known == nil {
		c.known, c.perSite = map[string]bool{}, map[uint64]int{}
	}
	if !c.known[string(word)] && c.perSite[site] < constantsPerSite {
		c.perSite[site]++
		c.known[string(word)] = true
		c.found = append(c.found, constant{site, string(word)})
	}
	return c.known[string(word)]
}

// extend is add for a word that may be the start of one of the site's, or go on from where that ends.
func (c *constants) extend(site uint64, word []byte) {
	c.mutex.Lock()
	i := slices.IndexFunc(c.found, func(old constant) bool {
		common := min(len(old.Word), len(word))
		return old.Site == site && old.Word[:common] == string(word[:common])
	})
	if i >= 0 && len(word) > len(c.found[i].Word) && !c.known[string(word)] {
		delete(c.known, c.found[i].Word)
		c.found[i].Word, c.known[string(word)] = string(word), true
	}
	if c.mutex.Unlock(); i < 0 && weight(word) > 1 {
		c.add(site, word)
	}
}

func (c *constants) all() []constant {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.found)
}

// list puts first the words that a fuzzer is least likely to guess.
func (c *constants) list() (words [][]byte) {
	const hopeless = 4
	c.mutex.Lock()
	defer c.mutex.Unlock()
	numbers := map[uint64]int{}
	for _, found := range c.found {
		if !isText([]byte(found.Word)) {
			numbers[found.Site]++
		}
	}
	for _, found := range c.found {
		if word := []byte(found.Word); numbers[found.Site] <= numbersPerSite || isText(word) && 2*numbers[found.Site] < c.perSite[found.Site] {
			words = append(words, word)
		}
	}
	slices.SortStableFunc(words, func(x, y []byte) int { return cmp.Compare(min(weight(y), hopeless), min(weight(x), hopeless)) })
	return words
}

func isText(word []byte) bool {
	return !slices.ContainsFunc(word, func(c byte) bool { return c < ' ' || c > '~' })
}

// weight counts the bytes that are more than padding.
func weight(word []byte) int {
	return len(word) - bytes.Count(word, []byte{0}) - bytes.Count(word, []byte{0xff})
}

// constantOf returns the bytes that a choice compares a piece of the input with, if it is of that kind, and notes them.
func (w *worker) constantOf(c *choice) []byte {
	if c.isIncidental {
		return nil // such as the key that free looks for in a block
	}
	if c.word != nil {
		w.constants.add(c.site, c.word.text)
		return c.word.text
	}
	equal := c.Cond
	if equal.Op() == bv.Not {
		equal = equal.Args()[0]
	}
	span := equal.Footprint()
	if op := equal.Op(); op != bv.Eq && op != bv.And && op != bv.Select ||
		span.First >= span.Last || span.Last-span.First >= longestConstant || equal.Depth() > deepestConstant {
		return nil
	}
	word, ok := w.words.Get(equal.Hash())
	if !ok {
		if w.words.Len() > 1<<16 {
			w.words.Reset()
		}
		word = w.onlySolution(equal)
		w.words.Put(equal.Hash(), word)
	}
	if weight(word) < 2 || !w.constants.add(c.site, word) {
		return nil
	}
	return word
}

// onlySolution returns the run of bytes that cond plainly leaves one value each, or nil. A letter may have both cases.
func (w *worker) onlySolution(cond *expr.Expr) (word []byte) {
	solver, b, span := w.follower.Solver(), w.follower.Exprs(), cond.Footprint()
	path := solver.Assume(nil, cond)
	for id := span.First; id <= span.Last; id++ {
		table, _ := solver.Tabulate(path, b.Input(id))
		low, high := solver.Bounds(path, b.Input(id))
		if low != high && (table.Allowed.Len() != 2 || high-low != 'a'-'A') {
			return nil
		}
		word = append(word, byte(high))
	}
	// The end of a string is whatever the format has in its place.
	if text := bytes.TrimSuffix(word, []byte{0}); len(text) > 1 && isText(text) {
		return text
	}
	return word
}
