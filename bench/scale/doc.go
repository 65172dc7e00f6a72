// Command scale measures how binexec's time and memory grow with its cores, its paths, a seed's size and a program's
// size, and how well --memory and --time hold.
//
//	make bench-scale                         # all but the profile; about eight minutes
//	make bench-scale ARGS='-part jobs,time'  # some parts
//
// It needs gcc and two idle cores. Times are of whole commands, and memory is the peak resident size. The two sides
// of a ratio run in turns, three times each, and their medians are compared. A part fails if a search does not give
// the result that it must. The parts are:
//   - jobs: cover --prune off with two jobs on two cores, against one job pinned to one core. Every run must exhaust
//     the program, with the same number of paths. subjects/sums.c is bound by the solver. The control is one job
//     beside a copy of itself, and shows the most that the machine gives.
//   - memory: one run of cover --strategy bfs --prune off --memory 256MiB on tokens.c with 10 bytes, which must give
//     all 1,048,576 paths.
//   - paths: cover --prune off on subjects/decimal.c, with exactly 100,000 and 1,000,000 paths.
//   - seed: seeds --in with a valid file of 100 KB and of 1 MB, on a parser that tests and hashes every byte. --size
//     fixes the length, and no clock cuts a run short.
//   - program: cfg, and reach to the last leaf, on generated trees of 3,000 and 30,000 functions at -O0.
//   - time: how long after --time a command exits, in one run on all cores. The programs include gdb, python3 and
//     gcc's cc1, where they are installed.
//   - profile: where cover spends its time on six programs of coreutils, with KLEE's input. It needs perf, and runs
//     only when named.
package main
