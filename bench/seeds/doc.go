// Command seeds measures what binexec's seeds add to AFL++ in equal time.
//
//	make bench-seeds                             # 12 s a run; about eight minutes
//	make bench-seeds FULL=1 ARGS='-parallel 2'   # 120 s a run; about 40 minutes
//
// It needs Debian 12, a working sandbox, gcc, make, dpkg-dev, afl++, binutils, libyaml-dev, libpng-dev,
// libtasn1-6-dev and zlib1g-dev. The first run takes a few minutes more, to instrument Debian's source with
// afl-clang-fast. binexec sees only Debian's readelf -a, or a stripped driver of subjects/ linked to Debian's shared
// library. The libpng driver leaves checksums on, and that of libtasn1 decodes a simplified certificate.
//
// Each run has one core for the same time by the clock, and AFL++ runs in the sandbox. A cell is the edges of the
// plain instrumented build, by afl-showmap: the median of three runs, and the range. The columns are:
//   - AFL++: afl-fuzz from the seed "hello\n".
//   - CmpLog: the same, with CmpLog. It fuzzes the logging build itself (-c 0), which costs some speed. Given two
//     builds, afl-fuzz 4.04c runs the plain one in both roles.
//   - seeds, then AFL++: binexec seeds with one job, from nothing, for a quarter of the time. Then afl-fuzz has the
//     rest, with that corpus, its dictionary and "hello\n".
//   - seeds alone: the first quarter of those runs.
//
// An interrupted sweep resumes, and the results of AFL++ alone outlast a change to binexec. -arms cmplog,both sets
// CmpLog against seeds followed by CmpLog.
package main
