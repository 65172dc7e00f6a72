package syminput

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/binexec/binexec/binexec/solver"
)

type byteSet [256]bool

func byteRange(low, high byte) (set byteSet) {
	for value := int(low); value <= int(high); value++ {
		set[value] = true
	}
	return set
}

func allBytes() byteSet { return byteRange(0, 255) }

func parseCharset(name string) (set byteSet, err error) {
	const remedy = `write printable, any, or a class such as '[a-z0-9\n]'`
	switch {
	case name == "" || strings.EqualFold(name, "any"):
		return allBytes(), nil
	case strings.EqualFold(name, "printable"):
		return byteRange(' ', '~'), nil
	case !strings.HasPrefix(name, "[") || !strings.HasSuffix(name, "]"):
		return set, errors.New("is not a set of bytes; " + remedy)
	case strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }):
		return set, errors.New(`holds a character that is not one byte; write its bytes as \xNN`)
	}
	class, err := regexp.Compile(`\A` + name + `\z`)
	if err != nil {
		return set, fmt.Errorf("is not a valid class; %s", remedy)
	}
	for value := range set {
		set[value] = class.MatchString(string(rune(value)))
	}
	if set == (byteSet{}) || set == byteRange(0, 0) {
		return set, errors.New("allows no byte but NUL; " + remedy)
	}
	return set, nil
}

// plainest returns the members that read best in a command line. The set is not empty.
func (set *byteSet) plainest() []byte {
	var members []byte
	for _, span := range [...][2]int{{'a', 'z'}, {'A', 'Z'}, {'0', '9'}, {'!', '~'}, {1, 255}, {0, 0}} {
		for value := span[0]; value <= span[1]; value++ {
			if set[value] {
				members = append(members, byte(value))
			}
		}
		if len(members) > 0 {
			break
		}
	}
	return members
}

func (set *byteSet) packed() (bits solver.ByteSet) {
	for value, isMember := range set {
		if isMember {
			bits[value/64] |= 1 << (value % 64)
		}
	}
	return bits
}
