package fuzzing

import (
	"bytes"
	"fmt"

	"github.com/binexec/binexec/binexec/expr"
)

// A server often hashes its commands, so that no comparison shows them. So where the input is what a peer sends,
// every other mutant is at first a line that starts with one of the words of the program's tables.

func requestOperands() []string { return []string{"", " a", " a 1"} }

// hasRequests reports whether some are left to try.
func (c *Corpus) hasRequests() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.language == nil && c.shape.OnlySocket() > 0 || c.requestWord() != nil
}

func (c *Corpus) requestWord() []byte {
	const mostWords = 2048
	index := c.requests / 2 / len(requestOperands())
	if c.language == nil || c.shape.OnlySocket() == 0 || index >= min(c.language.inTables, mostWords) {
		return nil
	}
	return c.language.words[index]
}

func (c *Corpus) nextRequest() (request expr.Witness, ok bool) {
	const ending = "\r\n"
	word, operands := c.requestWord(), requestOperands()[c.requests/2%len(requestOperands())]
	if c.requests++; word == nil || c.requests%2 == 0 {
		return request, false
	}
	in, width := c.shape.First(), max(0, c.shape.OnlySocket()-len(ending))
	if c.shape.SocketIsUnbounded() {
		width = 0
	}
	in.Socket = fmt.Appendf(nil, "%-*s%s", width, string(word)+operands, ending)
	return c.shape.Nearest(in)
}

// isNewExchange reports whether a request starts with a keyword that has not had such an answer yet, going by the answer's first two words.
// A server may check the parts of a request one by one, so the inputs that first cover each check need not be valid in the others.
func (c *Corpus) isNewExchange(request, answer []byte) bool {
	const most, longest = 128, 32
	firstWords := func(text []byte) [][]byte {
		line, _, _ := bytes.Cut(text[:min(len(text), longest)], []byte("\n"))
		return append(bytes.Fields(line), nil, nil)[:2]
	}
	keyword := firstWords(request)[0]
	key := fmt.Sprintf("%s %s", keyword, firstWords(answer))
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.places[string(keyword)] == 0 || !bytes.HasPrefix(request, keyword) || c.exchanges[key] || len(c.exchanges) == most {
		return false
	}
	c.exchanges[key] = true
	return true
}
