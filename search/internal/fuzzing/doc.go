// Package fuzzing derives new inputs from those that have found something, as a fuzzer does. It knows the input's
// shape, and the options and keywords of the program.
//
// # Mutants
//
// A mutant runs concretely from just before the first fork. Edits use the options that the program passes to getopt,
// its short strings, and pieces of other inputs. The waiting state that a successful mutant leads to adopts it as its
// witness, so the symbolic search goes on from there and repeats no path. The mutants of a [Stream] are plain bytes,
// which also get changes to binary fields, and long runs.
//
// Each input that found something is also tried with its arguments cut short, and with each word that strcmp and its
// kin compared it with in its place. Inputs that end with status 0 are mutated too, since deep code needs several
// options that are all valid.
//
// In the search for a crash, an input that gets to its place with its stack and survives is a near miss. It is kept
// even if it covers nothing new: what it lacks may be two things at once, such as an option and a dangling link.
// Mutants then get as much work as the states, come mostly from these inputs, and also try the limits of
// integers in place of their numbers. For a stack overflow, a mutant runs for as long as its stack grows.
//
// # Seeking memory errors
//
// [JoinSeeker] gives a tracked run to each find, to a sample of other paths, and to the inputs that make a symbolic address highest
// and lowest. That measures how near each access has come to the bounds of its object, each counter to its limit, each size to a wrap, and
// the stack to its end. The nearest input for each is changed by a move that has an amount: a span is repeated, or a number raised. The
// spans in which it differs from the input that it bettered are tried most. A move that helps is made again, twice as far while that
// helps and then half as far, so it stops at the last value that the program allows.
//
// # Enlarging a memory error
//
// Most overflows that a search finds are too small for the allocator to notice. [Enlarge] runs only mutants, with edits
// of their own that repeat spans and raise numbers. One that writes further out of bounds is a find, and any that
// makes a memory error is a near miss.
package fuzzing
