// Command fidelity measures how closely binexec's model follows Linux and the real CPU. It needs Debian, a working
// sandbox and valgrind.
//
//	make bench-fidelity                         # covers every third program
//	make bench-fidelity FULL=1 ARGS='-jobs 2'   # covers all of them, two side by side
//	make bench-fidelity ARGS='-part run'        # concrete runs only; under a minute
//	make bench-fidelity FULL=1 ARGS='-part others' # covers the programs of others.go: C, C++, Rust and Go, with and without DWARF
//
// # Concrete runs
//
// commands.txt has command lines for each of the 105 programs of Debian's coreutils, and for sed, grep, gawk, jq,
// busybox, sh, bash and python3. Each line runs once in the model and once in the sandbox, on the same files and
// standard input. The two runs must agree on standard output, standard error and the exit status, and on the name,
// type, mode and contents of each file in the working directory. A third run is tracked, and its memory errors are listed.
//
// # Generated cases
//
// cover runs with one job for 10 s on each program of coreutils, with the same input as in bench/coreutils. An
// interrupted sweep resumes, as long as binexec's source is the same. The columns are:
//   - Confirmed: cases that did the same in the sandbox.
//   - Diverged: cases that did not. Each is listed below the table.
//   - Not run: cases without a native result. They sleep for long, the search's time ran out before their turn, or
//     the model stopped early and the real run left more than 4 MiB of files.
//   - Marked: cases, of any of these three kinds, that depend on the clock, randomness or the host. Their exit status
//     and their files' types and modes are compared, but not their bytes.
//   - Unknown: places where a path ended at an unknown instruction, or an unknown or unsupported system call.
//   - Memory errors: the distinct ones in the cases, other than those that end in a signal.
//   - Valgrind agrees: those for which valgrind, run on the case in the sandbox, reports an error of the same
//     kind. The rest are listed below the table.
package main
