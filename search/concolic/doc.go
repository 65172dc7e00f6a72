// Package concolic follows one input at a time, solves for the branches that none has taken, and keeps what covers more.
//
// It joins a search in one of two ways. By [Join] it is a generator beside the forward search: its inputs are witnesses
// of the shape, it starts from what others have found, and the engine tries what it keeps. A [Seeder] is the backlog
// of a search that has no states, and makes a fuzzer's corpus; docs/seeds.md has the options. The program is then run once,
// up to the system call that first concerns its input, and every input starts from that snapshot. From nothing,
// the first inputs are 256 zeros and 16 letters.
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
//     its descendants. This gets about a third of the work. While 128 MiB of such descendants wait, more are dropped
//     and counted as a gap.
//   - A file that is too short: a Seeder's input with new edges is also tried at twice its length. When nothing is left to
//     do, all are followed again, longer and with more time for the solver. There are four such rounds.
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
