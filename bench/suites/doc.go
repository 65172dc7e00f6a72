// Command suites measures how many one-line changes to a program are caught by the cases that cover makes for it,
// beside the cases of commit 3afef9a.
//
//	make bench-suites
//	make bench-suites ARGS='-programs seq -missed'
//
// It needs Debian 12, gcc, make, dpkg-dev, a working sandbox and a clone that has that commit. The first run takes a few
// minutes more, to build the programs and their changes. An interrupted run resumes.
//
//  1. seq, tr and od are built from Debian's source of coreutils with -O2. od, marked †, is left out when binexec is tuned.
//  2. 100 changes are drawn with a fixed seed, from the bodies of the functions in each program's own file. First the kind
//     is drawn, and then the place. The kinds are: another relational operator, another arithmetic operator, a constant
//     that is off by one, a negated condition and a deleted statement. A change is drawn again if it does not compile, or
//     gives the same binary as an earlier one or none. Some of the rest cannot be caught by any input.
//  3. Each build of binexec runs cover on the unchanged program, with one job for 20 s on one core, and with the symbolic
//     input that KLEE's authors publish.
//  4. Cases that are slow, or do not replay on the unchanged program, are left out. A change is caught if one of the
//     others differs on its build, as by replay --model off.
package main
