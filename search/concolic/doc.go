// Package concolic follows one input at a time, solves for the branches that none has taken, and keeps what covers more.
//
// It joins a search in one of two ways. By [Join] it is a generator beside the forward search: its inputs are witnesses
// of the shape, it starts from what others have found, and the engine tries what it keeps. A [Seeder] is the backlog
// of a search that has no states, and makes a fuzzer's corpus; docs/seeds.md has the options. The program is then run once,
// up to the system call that first concerns its input, and every input starts from that snapshot. From nothing,
// the first inputs are 256 zeros and 16 letters.
//
// A Seeder may also infer the whole input, for docs/inference.md. An input is then packed [syminput.Parts], and starts at the entry
// point, or behind a prefix that it shares with others. Each that takes a new edge is trimmed, and becomes a case.
//
//  1. An input runs concretely in the model. It is kept if it takes a new edge, or an edge a number of times in a new
//     one of AFL's ranges.
//  2. A kept input runs again with its bytes symbolic, and each branch on them is recorded. No state is forked. A
//     byte becomes an expression only when it is read from memory, so a large file costs what the program uses of it.
//     A block that has computed on symbolic values 2,048 times (fewer, if it or the run is long) goes on with
//     concrete ones. Small tables stay symbolic; other addresses and sizes are fixed.
//  3. Branches are flipped rarest first: edges that no input takes, then those that none takes under the same callers
//     and in the same turn of a loop. Each target of a jump table is tried, and a few other values of what was fixed.
//     Numbers are put right at the limit that they are compared with. Where the path forbids a new edge, or is too
//     hard, the branch is solved alone, and the run decides.
//
// With one target, the inputs that pass most of its landmarks are the front. An edge is news again in the first of them to take it, and their
// branches are flipped towards such edges, since a target often needs a combination of choices that have each been seen.
//
// With targets, inputs and branches go in the order of their distance from one, until it is met. With an external
// solver, a query that fails gets a second try, of half the time per input; a branch where that fails too gets no
// other.
//
// # Obstacles
//
//   - A checksum: an equality between a few input bytes and a long computation is left out of the path. After each
//     change the stored bytes are made to match. If the loop was too hot to follow, a second pass over the changed
//     input finds the sum.
//   - A header whose fields must all be right before anything new runs: flips that each leave out some code, and
//     still get as far, are combined.
//   - Steps that cover nothing new: behind each input with new edges, all branches are flipped again, and so on in
//     its descendants. While 128 MiB of such descendants wait, more are dropped
//     and counted as a gap.
//   - The length of a file: an input with new edges is followed once more, with its bytes concrete and the results of read,
//     stat and lseek symbolic. It is also tried at twice its length. When nothing is left to do, all are followed again,
//     longer and with more time for the solver. There are four such rounds.
//   - A length or an offset that changes: what follows it is moved to where the program now looks for it.
//   - A word that is compared a byte at a time: if the wanted byte comes from constant memory, the string there is put in whole.
//   - A child that executes another program: its edges and choices do not count, and a run ends when it reads the input.
//
// The kinds of waiting input share the work by what each has lately found. One that takes far longer to follow than most waits for the others.
//
// # Repairs
//
// A Seeder's input is rejected unless the program exits with 0. It has failed where the program first prints an error, or else
// where it first or last prints anything that it does not print for accepted inputs. Its progress is the different choices before that.
// An edge that has only been taken behind an error is still sought.
//
// For each failure, the input with most progress is repaired, and so is each with new edges. The last choices before the
// failure are flipped, the bytes that they look at are cut out, and the file is cut or lengthened. The change that gets furthest is
// repaired in turn. Where the program comes back to one place for each record, inputs are also crossed there: those that are the
// first to get through some kind of record with those that fail in some new way, since a record may need an earlier one.
//
// # Findings, memory and workers
//
// If asked to, a Seeder screens every run for heap errors, with memcheck's quick allocator. An input that seems to make one, or
// dies by a signal, is run again from the start with all checks, and then on the real CPU. Kept inputs get those
// checks too, with a small share of the work. Each address that depends on the input is then also solved for its outliers.
//
// Inputs that wait take at most a quarter of the memory limit, and the rest wait on disk. Remote workers follow
// inputs and solve for their branches. The owner runs what they send, and alone decides what is kept.
package concolic
