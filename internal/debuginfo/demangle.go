package debuginfo

import (
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Substitutions let a short symbol stand for a huge name, so names are cut at 2^maxNameBits bytes.
const maxNameBits = 12

// maxMangledSize bounds the depth of the demangler's recursion.
const maxMangledSize = 1 << 16

// Demangle returns a C++ or Rust symbol as its source spells it, and any other name as it is.
func Demangle(name string) string { return demangleWith(name) }

func demangleWith(name string, options ...demangle.Option) (text string) {
	if !strings.HasPrefix(name, "_Z") && !strings.HasPrefix(name, "_R") || len(name) > maxMangledSize {
		return name
	}
	defer func() {
		if recover() != nil {
			text = name
		}
	}()
	return demangle.Filter(name, append(options, demangle.MaxLength(maxNameBits))...)
}

// IsColdPart reports whether a symbol names code that the compiler moved out of its function.
func IsColdPart(symbol string) bool {
	return strings.HasSuffix(strings.TrimRight(symbol, ".0123456789"), ".cold")
}
