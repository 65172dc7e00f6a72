package suite

import (
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/posixmodel/syminput"
)

// spliced returns an input with one argument more, less or other, taken from a donor on which the program succeeds.
// That may lead a case past its complaint, or add the option that prints what it has computed.
func spliced(shape *syminput.Shape, input, donor expr.Witness, random *rand.Rand) *syminput.Draft {
	d, donated := shape.Draft(input), shape.Draft(donor).Arguments
	if len(d.Arguments) == 0 || len(donated) == 0 {
		return d
	}
	at, argument := random.IntN(len(d.Arguments)), donated[random.IntN(len(donated))]
	switch random.IntN(4) {
	case 0:
		d.Arguments = slices.Insert(d.Arguments, at, argument)
	case 1:
		d.Arguments[at] = argument
	case 2:
		d.Arguments = append(d.Arguments[:at+1], donated[min(at+1, len(donated)):]...)
	default:
		d.Arguments = append(donated[:1:1], d.Arguments[at:]...)
	}
	return d
}

// fill draws a draft's data from some values. Data that is unrelated to the arguments often goes through unchanged.
func fill(d *syminput.Draft, values []byte, random *rand.Rand) {
	for _, text := range d.Texts {
		for i := 0; i < len(text) && len(values) > 0; i++ {
			if text[i] = values[random.IntN(len(values))]; i > 0 && random.IntN(6) == 0 {
				text[i] = text[i-1]
			}
		}
	}
}
