// Package libcspec says what the functions of the C and C++ runtimes do, for analyses that do not look into them.
package libcspec

import (
	"slices"
	"strings"
)

// A Function is all that is known of one. The zero Function may do anything.
type Function struct {
	Arity   int // the most arguments in registers that it takes
	Control Control
	Traits  Traits
	Effects []Effect // in order
}

// A Control is a control effect: where a function may send control.
type Control uint8

// The control effects. From Aborts on, a function never returns.
const (
	Anywhere        Control = iota // it may call the program back, jump out of frames or raise a signal
	Returns                        // unless the process dies; it runs none of the program's code
	ReturnsTwice                   // as setjmp does
	ExitsUnlessZero                // it calls exit with its first argument, or else returns
	Aborts
	Exits       // by way of the exit handlers
	ExitsAtOnce // without them
	LongJumps
	Throws
	Unwinds // as a step of a jump or throw that the program has begun, or one that stays within the runtime
	Leaves  // in some other way
)

// NeverReturns reports whether the function is declared not to return.
func (c Control) NeverReturns() bool { return c >= Aborts }

// Traits are what a function does besides following its arguments.
type Traits uint16

// The traits. With Described, they and the effects are all that the function does to data.
const (
	Described Traits = 1 << iota
	Coarse           // the description is good enough for one call, but not for the summary of its caller
	ReadsLocale
	SetsErrno
	UsesOwnData // streams, or other state that later calls see
	UsesKernel
	ReadsAnything
	Allocates
	Frees // its first argument
	MayHalt
	KeepsPointers  // later calls may use what it is given
	KeepsCallbacks // later calls may run the program's code, whatever their control effect
)

// Has reports whether a function has any of some traits.
func (f Function) Has(traits Traits) bool { return f.Traits&traits != 0 }

// An Effect is one thing that a function does with an argument, or one thing that it returns.
type Effect struct {
	Kind Kind
	Arg  int
	Size Size // for Scans, Writes, Updates and Copies
}

// A Kind says which thing that is.
type Kind uint8

// The kinds of effect.
const (
	Scans Kind = iota // reads, and takes no pointer from there
	Writes
	Updates         // scans and writes
	Copies          // reads, pointers and all
	Sorts           // shows what is there to the function in the fourth argument
	StoresEnd       // unless it is null, it gets a pointer into the first argument
	KeepsBuffer     // unless it is null
	Formats         // as printf's format, with the arguments after it
	FormatsList     // as vprintf's va_list
	Converts        // as scanf's format, with the arguments after it
	Translates      // scans the strings up to this one, and returns one of them or its own
	ReturnsArg      // as it is
	ReturnsInto     // a pointer at or after it
	ReturnsLength   // a number that is not negative
	ReturnsOwn      // a pointer into libc's data
	ReturnsErrno    // its address
	ReturnsVariable // of the environment, which may lie anywhere
)

// Does reports whether a function has an effect of some kind.
func (f Function) Does(kind Kind) bool {
	return slices.ContainsFunc(f.Effects, func(e Effect) bool { return e.Kind == kind })
}

// A Size is so many Bytes, or else the product of some arguments. The zero Size has no bound, like a string's.
type Size struct {
	Bytes   int64
	Factors []int
}

// CallbackSymbols returns the names by defining which a program has the C library run its code.
func CallbackSymbols() []string { return []string{"malloc", "error_print_progname"} }

// Lookup returns what is known of the function with a symbol's name.
func Lookup(name string) Function {
	if f, ok := byName[name]; ok {
		return f
	}
	if (strings.HasPrefix(name, "_ZSt") || strings.HasPrefix(name, "_ZNSt3__1")) && strings.Contains(name, "__throw_") {
		return Function{Arity: many, Control: Leaves}
	}
	if f := variant(name); f.Control == Returns {
		return f
	}
	return Function{Arity: many}
}

// variant finds a function under the other names that glibc has for it.
func variant(name string) Function {
	name = strings.Replace(name, "_unlocked", "", 1)
	if f, ok := byName[name]; ok {
		return f
	}
	for _, prefix := range [...]string{"__isoc23_", "__isoc99_", "__"} {
		if plain, ok := strings.CutPrefix(name, prefix); ok {
			plain, isFortified := strings.CutSuffix(plain, "_chk")
			f := byName[plain]
			if isFortified { // one without a row of its own takes the buffer's size last
				f.Arity, f.Traits = many, f.Traits|MayHalt
			}
			return f
		}
	}
	return Function{}
}
