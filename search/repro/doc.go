// Package repro finds a small input on which a program crashes as it did in a core dump or a report.
//
// With no stated shape, these steps share the time:
//
//  1. The core's arguments, environment and stdio buffers are run as they are.
//  2. A run in the model shows which files the program looks for in vain. They move into the working
//     directory, along with the argument or variable, such as HOME, that leads to them.
//  3. Guesses cost one native run each: a buffer cut at another length, since stdio forgets it at the end
//     of a file; a file that is empty, a directory, unreadable or a bad link; other text from the core's
//     memory, with overlapping pieces joined or its first bytes guessed; the same data repeated, for a stack overflow.
//  4. Searches start from the core's input: its data alone; then inferred files and streams for the core's command, with
//     its texts and the numbers in its registers as tokens; then ever longer standard input and files, with and without symbolic arguments. Searches
//     with paths left get longer turns.
//
// If glibc's heap check aborted, an input that only makes a memory error is a partial match. The engine's mutants
// enlarge it, within the stated shape or else within one that leaves it room to grow.
//
// The real CPU judges each input, and the first that crashes alike is shrunk. Remote workers do only the
// searches. Only the few runs that drop variables and store the case may outlast the time.
package repro
