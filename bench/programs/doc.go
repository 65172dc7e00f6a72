// Command programs measures what cover, given no input words, covers of twelve of Debian's programs: in lines beside
// release 3afef9a, and in edges beside AFL++.
//
//	make bench-programs ARGS='-parallel 2'    # about twenty minutes
//	make bench-programs ARGS='-programs sed,m4 -tools binexec -time 10s -listings /tmp/lines'
//
// It needs Debian 12, a working sandbox, the programs, gcc, dpkg-dev, afl++, autoconf, automake, autopoint, gettext,
// bison, flex, ed, tcl, libreadline-dev, libpcre2-dev, liblzma-dev and zlib1g-dev. The first run takes about ten
// minutes more, to build Debian's source twice: with gcc -O0 --coverage, and with afl-clang-fast -O1. binexec sees
// only Debian's stripped binary. The builds leave out translations, ACLs, SELinux and ICU, and libsqlite3 gains
// the five small features that its makefile gives the shell.
//
// Each tool has one core for 60 s by the clock, in one run:
//   - binexec: cover -- PROGRAM, native confirmation included.
//   - release: the same by commit 3afef9a, with --sym-args 0 3 8 --sym-stdin 16 --sym-files 2 16.
//   - afl: afl-fuzz in the sandbox, with the fork server and without CmpLog or a dictionary. build/split.c splits an
//     input into any number of arguments and standard input. Each run has a fresh working directory, in which the
//     file A holds the same as standard input, and B two lines. The four seeds have "hello\n" as standard input, and
//     the arguments: none; A; A B; and -a A B. Variables are not fuzzed.
//
// Lines are counted by gcov, over cases that are replayed in the sandbox. A case that dies by a signal leaves no
// counts. The files that count are those of the program's own directory that are linked into it, without headers and
// gnulib. For lua that is all of Lua, for sqlite3 the shell and libsqlite3, and for xmllint also all of libxml2.
//
// Edges are counted by afl-showmap on the build that AFL++ fuzzes, which includes gnulib but not libc. It runs on
// AFL++'s queue, and in the world of each case, where no call is made to fail.
//
// Every third program, marked †, is left out when binexec is tuned. An interrupted sweep resumes, and the results of
// the release and of AFL++ outlast a change to binexec.
package main
