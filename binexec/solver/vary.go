package solver

import (
	"math/rand/v2"

	"github.com/binexec/binexec/binexec/expr"
)

// Vary returns another witness of p, in which the text that p ties to nothing else is drawn
// afresh. A path then takes other sides of later branches at no cost, hard ones included.
func Vary(p *Path, w expr.Witness, random *rand.Rand) expr.Witness {
	const mostBytes = 128
	alphabet := drawAlphabet(random)
	bytes := w.Bytes()
	for id, drawn := uint32(0), 0; int(id) < len(bytes) && drawn < mostBytes; id++ {
		// What is not text is a choice, such as a length, or was solved for.
		if value := bytes[id]; !isPrintable(value) && value != '\n' && value != '\t' {
			continue
		}
		state := p.state(id)
		if state.isTied() {
			continue
		}
		choices := alphabet.minus(state.excluded)
		if choices.isEmpty() {
			choices = printableBytes().minus(state.excluded)
		}
		if count := choices.Len(); count > 1 {
			bytes[id] = choices.nth(random.IntN(count))
			drawn++
		}
	}
	return expr.NewWitness(bytes)
}

// drawAlphabet returns all of text, the digits, or a few characters, with which tokens are short and repeat.
func drawAlphabet(random *rand.Rand) (alphabet ByteSet) {
	switch random.IntN(6) {
	case 0, 1:
		return printableBytes()
	case 2:
		return ByteSet{(1<<10 - 1) << '0'}
	}
	for _, class := range [...]string{"abcxyzABC", "abcxyzABC", "0123456789", " \t\n", " \n", "!%'*+,-./:=[\\]"} {
		if random.IntN(4) > 0 {
			alphabet.add(class[random.IntN(len(class))])
		}
	}
	return alphabet
}

// Splice returns another witness of p, which takes from donor every byte from start on that p
// ties to nothing else and allows. What one path found out about a part of the input then serves others.
func Splice(p *Path, w, donor expr.Witness, start int) expr.Witness {
	bytes := w.Bytes()
	for id, value := range donor.Bytes()[:min(len(bytes), donor.Len())] {
		if id < start || value == bytes[id] {
			continue
		}
		if state := p.state(uint32(id)); !state.isTied() && !state.excluded.Has(value) {
			bytes[id] = value
		}
	}
	return expr.NewWitness(bytes)
}

func (s byteState) isTied() bool { return s.group != nil || s.parent != 0 }
