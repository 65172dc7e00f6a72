// Command peers measures binexec beside angr, Triton, qemu-user and AFL++: concrete speed, runs and paths a second,
// and time to a target.
//
//	make bench-peers                             # every other program, with shorter limits
//	make bench-peers FULL=1 ARGS='-parallel 2'   # about eight minutes
//
// It installs angr, unicorn and Triton from PyPI into a virtual environment, and fetches Debian's qemu-user. Each run
// has one core. Times are of whole commands, and a run of under a second is the median of three. Every answer is run
// in the sandbox, and counts only if it gets there. > and < mark bounds from runs that met their limit. Memory is the
// peak resident size.
//
//   - binexec has one job. It counts paths with cover --prune off --strategy dfs, and seeks targets with the defaults
//     of reach, native confirmation included.
//   - angr has its summaries of libc, with the real libraries where those do not suffice. It uses DFS for paths and
//     explore for targets. Ratios take the better of with and without unicorn.
//   - Triton runs a concolic loop with its Bitwuzla. It has no loader or libc, so a driver in drivers/ supplies a few
//     functions; coreutils needs more.
//
// The subjects are programs of testbins, and the first six targets of bench/reach, with 10 symbolic bytes in the
// first argument and 2 in each other. Concrete speed is that on compute.c, less start-up, and on twelve of
// Debian's programs, which must be installed, with start-up. Their output must be the native one. On easy targets both sides
// mostly start up, so the ratios are also given without angr's start-up.
//
// The table mutants runs the same 60,000 mutants of a valid input of about 1 KiB, each with one, two or four small edits,
// for at most 4 s. binexec runs them as seeds does its own, on a stripped driver of parsers/ with Debian's library. AFL++ gets
// them from a custom mutator, and runs builds of Debian's source by afl-clang-fast: one through its fork server, and one in
// persistent mode with shared memory. Both sides count edges and keep what is new. It needs afl++, dpkg-dev and the libraries' -dev packages.
//
// The table release compares this build with commit 3afef9a, which it builds from the history. The two take turns on
// each program, and times are CPU time. -topics chooses among its measurements. The topic cover counts paths on the 24 programs of
// bench/coreutils, with --prune off. The topic startup needs gdb and node,
// and fetches Debian's rust-coreutils.
//
// The topic follow times the concolic trace alone, on 20 different inputs of 2 to 7 KiB for each of nine parsers. It fails
// if this build records fewer choices. It needs jq, libxml2-utils, libjpeg-turbo-progs, sqlite3, unzip, libyaml-dev and libpng-dev.
package main
