// Command call measures how much of a function binexec cover --call covers, given only its name.
//
//	make bench-call   # about seven minutes
//
// It needs a working sandbox, and Debian 12's libraries. Of each it takes ten functions, at even steps through
// the sorted exports. The five libraries that are marked † are held out of all tuning. A library that is not installed is left out.
//
// The libraries are taken to be sound, so any finding counts as false. Two more rows ask for a result
// that only a well-formed input gives, from calls whose arguments are stated.
package main
