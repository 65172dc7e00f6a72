package harness

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

// A signature is a way of handing the input to a function.
type signature uint8

const (
	bytesAndSize signature = iota
	cString
)

// mangledParameters are those of a C++ function that takes bytes, and perhaps their number.
var mangledParameters = regexp.MustCompile(`\((?:(?:(?:un)?signed char|char|void|std::byte)(?: const)?\*(?:, (?:unsigned )?(?:int|long|long long))?|std::(?:\w+::)?span<.*>)\)$`)

// signatureOf refuses a function that would fault for how it is called, and not for its input.
// It asks for the file's graph only if no declaration decides.
func signatureOf(file *elffile.File, addr uint64, graphOf func(*elffile.File) *cfg.Graph) (signature, error) {
	symbol, _ := file.SymbolAt(addr)
	declared, demangled := debuginfo.Open(file).Parameters(addr), debuginfo.Demangle(symbol.Name)
	takes := func(classes ...debuginfo.Class) bool { return slices.Equal(declared, classes) }
	isMangled := strings.HasSuffix(strings.TrimSuffix(demangled, " const"), ")")
	switch {
	case strings.HasPrefix(symbol.Name, "LLVMFuzzerTestOneInput"), takes(debuginfo.BytePointer, debuginfo.Integer), takes(debuginfo.Slice):
		return bytesAndSize, nil
	case takes(debuginfo.BytePointer):
		return cString, nil
	case addr == file.Entry:
		return 0, noTarget("the program starts there")
	case len(declared) > 0, isMangled && !mangledParameters.MatchString(demangled):
		return 0, noTarget("it is declared with other parameters")
	}
	// A member function's name does not show that it takes an object first.
	return usageOf(graphOf(file), addr).signature()
}

func noTarget(why string) error {
	return errors.New("has no fuzz target there: " + why + "; name a function that takes bytes and their number, or a string, or write one that calls this")
}

func (u *usage) signature() (signature, error) {
	switch {
	case u.readsFurther:
		return 0, noTarget("it takes more than two arguments")
	case u.followsSecond:
		return 0, noTarget("its second argument is a pointer")
	case u.countsWithFirst && !u.followsFirst:
		return 0, noTarget("its first argument is a number")
	case u.trustsPointer, u.trustsField && !u.readsWholeSecond:
		return 0, noTarget("its first argument points to a structure")
	case u.readsSecond:
		return bytesAndSize, nil
	case !u.readsFirst:
		return 0, noTarget("it takes no argument")
	}
	return cString, nil
}
