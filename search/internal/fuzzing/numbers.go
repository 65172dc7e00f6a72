package fuzzing

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/syminput"
)

var decimal = regexp.MustCompile(`[-+]?[0-9]+`)

// numberLimits are where numbers of the usual sizes overflow. A solver is slow to spell the long ones in decimal.
const numberLimits = "0 -1 255 256 32767 -32768 65535 65536 2147483647 2147483648 -2147483648 4294967295 4294967296 " +
	"9223372036854775807 9223372036854775808 -9223372036854775808 18446744073709551615 1e19 1e308 inf nan"

func withLimit(random *rand.Rand, text []byte) []byte {
	numbers := decimal.FindAllIndex(text, -1)
	if len(numbers) == 0 {
		return text
	}
	at := pick(random, numbers)
	return slices.Replace(text, at[0], at[1], []byte(pick(random, strings.Fields(numberLimits)))...)
}

// withOtherNumbers returns an input with each of its numbers replaced: as a count or a type by a small one, and as a size by a limit.
func withOtherNumbers(parts syminput.Parts) (children []child) {
	const mostNumbers = 48
	for value := range strings.FieldsSeq("1 2 3 4 5 " + numberLimits) {
		for i, p := range parts {
			for _, at := range decimal.FindAllIndex(p.Data, mostNumbers) {
				children = append(children, spliced(parts, i, at[0], at[1], []byte(value)))
			}
		}
	}
	return children
}
