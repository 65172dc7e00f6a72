// Package fuzzing derives new inputs from those that have found something, as a fuzzer does. It knows the input's
// shape, and the options and keywords of the program.
//
// # Mutants
//
// A mutant runs concretely from just before the first fork. Edits use the options that the program passes to getopt,
// its short strings, and pieces of other inputs. The waiting state that a successful mutant leads to adopts it as its
// witness, so the symbolic search goes on from there and repeats no path.
//
// Each input that found something is also tried with its arguments cut short, and with each word that strcmp and its
// kin compared it with in its place. Inputs that end with status 0 are mutated too, since deep code needs several
// options that are all valid.
//
// A third of the mutants use the edits of a stream, which are below. With a target, the word that stands beside its handler in the
// program's tables is a token. Each keyword is also tried with every other behind it, and the nearest input, when it is stuck, with the
// start of every other before it.
//
// In the search for a crash, an input that gets to its place with its stack and survives is a near miss. It is kept
// even if it covers nothing new: what it lacks may be two things at once, such as an option and a dangling link.
// Mutants then get as much work as the states, come mostly from these inputs, and also try the limits of
// integers in place of their numbers. For a stack overflow, a mutant runs for as long as its stack grows.
//
// # Mutants of a stream
//
// The inputs of a [Stream] have no shape: one text of any length or, if they are inferred, any arguments, variables and files.
//
//   - Most work goes to the inputs that are the best for some edge: accepted if possible, and then short and quick.
//   - With one target, half goes to the front: the inputs that pass most of its landmarks. The first of those are also tried with
//     small values and limits for each of their numbers, and with the names that stand beside the target's handlers.
//   - Each of the best inputs is studied once. A run with hooks shows what it is compared with, and what it lacks: a file, standard input, a
//     variable, a terminal. Each of those is tried, and so is the failure of each system call under a new stack.
//   - Words come from the program's data. One that changes the edges when it is misspelt is a keyword, and its neighbours in
//     the program's tables are tried in its place. Any other name gives way to a sample of all tables. That finds the words that are
//     hashed, which no comparison shows. A rejected input is continued with the tokens that the complaint quotes.
//   - Such batches go by what their kind has found, and by how quick their input is.
//   - Edits of text go by tokens and brackets, and splice in what follows the same token in another input. The program's
//     longer strings serve as phrases, and what it writes is fed back to it. Rows of numbers fill the fields of scanf, and a name is declared
//     by putting it into the first line of another input.
//     Each edit is drawn by what it has lately found for its work.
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
