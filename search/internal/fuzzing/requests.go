package fuzzing

import (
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
