// Command diff measures what binexec diff finds between two real releases, and what it gains by heading for changed code.
//
//	make bench-diff ARGS='-parallel 2'                # about five minutes
//	make bench-diff ARGS='-part news -tools tuning'
//	make bench-diff ARGS='-part examples'             # checks the list itself, in ten seconds
//
// It needs micromamba, gcc and a working sandbox. Each search has one core.
//
// The part news compares conda-forge's coreutils 8.31 and 9.11, with no input words. news.go lists changes of behaviour
// from the NEWS of 8.32, 9.0 and 9.1. One counts as found if a difference that the real CPU has confirmed fits its patterns.
// The list was fixed before any search, and every third tool, marked †, is held out of the tuning. Each change has an example,
// which no search is given. The part examples runs those, and fails unless the patterns recognise each.
//
// The part deep builds search/diff/testdata/menus.c twice, with 1,365 functions, and raises one limit by one. With the same flags
// and no symbols, the change can be told from the code. An old build with -O1 behaves alike but has no code in common,
// so it shows what the search does without heading anywhere.
package main
