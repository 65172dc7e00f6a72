// Command coreutils measures the source lines that binexec's cases cover in Debian's stripped coreutils, beside
// KLEE's figures, and what pruning saves.
//
//	make bench-coreutils                                   # six programs
//	make bench-coreutils FULL=1                            # the 24 of KLEE's table; about 30 minutes
//	make bench-coreutils ARGS='-programs all -parallel 2'  # all 105; about an hour
//	make bench-coreutils ARGS='-programs seq,tr -time 10s -listings /tmp/lines'
//	make bench-coreutils FULL=1 ARGS=-infer                # with no input words
//
// It needs Debian 12, gcc, make, dpkg-dev and a working sandbox. The first run takes a few minutes more, to fetch and
// build the source. An interrupted sweep resumes, as long as binexec's source is the same.
//
//  1. cover runs with one job for 60 s on one core, native confirmation included, on Debian's binary of coreutils
//     9.1. The symbolic input is the one that KLEE's authors publish for the program, which package rig has.
//     With -infer, cover gets only the program's path.
//  2. Each case is replayed in the sandbox on a build of Debian's source with -O0 --coverage, which the search never
//     sees. A case that dies by a signal leaves no counts.
//  3. The figure is gcov's share of the lines in the file that defines main. It leaves out gnulib and libc. Programs
//     such as sum and [ share that file with others, whose lines they cannot run.
//
// internal/rig/klee.tsv has the figures of KLEE 3.2, given the source, with the same input and time and a build configured alike.
// They are from another AMD EPYC, with Z3; KLEE prefers STP, and may do better with it. On both sides a figure is
// from one run, and another run can differ by several points. Every third program of the table, marked †, is left out
// when binexec is tuned.
//
// # Pruning
//
// With -prune, the measure is that of Bugrara and Engler. Each program is covered with --prune off and with --prune
// on, under their strategy, klee, and under auto. A third table sets --prune auto against off, under auto. The
// columns are:
//   - blocks: the most basic blocks that both runs covered.
//   - seconds, paths, queries: what each run had spent when it first had that many, by the timeline of summary.json.
//   - speed-up, by work: the time without pruning over the time with it, and the same for work, which does not depend
//     on the machine's load.
//   - pruned, exhausted: over the whole run, the states pruned, and whether the paths ran out with no gap.
//   - lines %, gain: the line coverage at the end, and the points that pruning gained.
package main
