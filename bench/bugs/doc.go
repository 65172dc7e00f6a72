// Command bugs measures how soon binexec, AFL++ and libFuzzer find known memory errors.
//
//	make bench-bugs          # one trial of 8 s; at most ten minutes
//	make bench-bugs FULL=1   # three trials of 20 s; about thirty minutes
//
// It needs Debian 12, a working sandbox, gcc, clang, libclang-rt-dev, llvm, afl++, dpkg-dev, bison and flex. The
// first run takes three minutes more, to build Debian's source.
//
// Half of the errors in bugs.go are real: still open in Debian 12, or there once a patch of Debian's is left out. The
// others are one-line changes. Each has a proof, an input on which AddressSanitizer fires at its place, and this is
// checked after the build. The list was fixed before any tool had run on it, and every third is held out of tuning.
//
// All tools get the same driver, one small starting input, and one core for the same processor time. The peers run
// in the sandbox, on builds with AddressSanitizer, in one process for many inputs, and with no dictionary. AFL++ has no
// CmpLog. binexec runs seeds --fail-on crash --entry on a build by gcc -O2, which has symbols and no DWARF, and again on a
// stripped copy.
//
// A time lasts from the tool's start until it has written an input on which the sanitizer fires at the error's place. A
// tool that reports something else goes on. A miss counts as the limit. Times are of the processor, so
// AFL++ is not charged for its pauses at the start; -clock shows those by the clock.
//
// An interrupted run resumes, and the results of the peers outlast a change to binexec.
package main
