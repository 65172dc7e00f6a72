package debuginfo

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Substitutions let a short symbol stand for a huge name, so names are cut at 2^maxNameBits bytes.
const maxNameBits = 12

// maxMangledSize bounds the demangler's time, which is quadratic in a name's depth.
const maxMangledSize = 4096

// Demangle returns a C++ or Rust symbol as its source spells it, and any other name as it is.
func Demangle(name string) string { return demangleWith(name) }

func demangleWith(name string, options ...demangle.Option) (text string) {
	if !strings.HasPrefix(name, "_Z") && !strings.HasPrefix(name, "_R") || len(name) > maxMangledSize || mayExplode(name) {
		return name
	}
	defer func() {
		if recover() != nil {
			text = name
		}
	}()
	return demangle.Filter(name, append(options, demangle.MaxLength(maxNameBits))...)
}

var (
	templateParameter = regexp.MustCompile(`T(?:L\d+_)?\d*_`)
	substitution      = regexp.MustCompile(`S([0-9A-Z]{0,3})_`)
)

// mayExplode reports whether the demangler's tree could be huge. It copies a part of a C++ name for each substitution
// of it, if that holds a template parameter. Parts are numbered as they end, so one is no larger than all that came
// before the first mention of it or of a later one. Identifiers that look like substitutions can mislead this.
func mayExplode(name string) bool {
	const mostParts = 1 << 16
	first := templateParameter.FindStringIndex(name)
	if first == nil {
		return false
	}
	total, sizes := 1, []int(nil) // of each part, in copies of template parameters
	for _, match := range substitution.FindAllStringSubmatchIndex(name, -1) {
		number := 0
		if n, err := strconv.ParseInt(name[match[2]:match[3]], 36, 0); err == nil {
			number = min(int(n)+1, len(name))
		}
		size := total
		if match[0] < first[0] {
			size = 0
		}
		for len(sizes) <= number {
			sizes = append(sizes, size)
		}
		if total += sizes[number]; total > mostParts {
			return true
		}
	}
	return false
}

// IsColdPart reports whether a symbol names code that the compiler moved out of its function.
func IsColdPart(symbol string) bool {
	return strings.HasSuffix(strings.TrimRight(symbol, ".0123456789"), ".cold")
}
