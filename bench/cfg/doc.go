// Command cfg measures CFG recovery on stripped copies of programs whose symbols give the truth.
//
//	go run ./bench/cfg [-v] [UNSTRIPPED...]
//
// Without arguments it measures conda-forge's coreutils, which it installs with micromamba. Those programs share much
// of gnulib, so many functions and tables count more than once.
//
// The true functions are the function symbols, less .cold parts. PLT stubs are not counted. Most of the functions
// that are invented in static glibc are code that hand-written functions share.
//
// The true tables come from objdump and the symbols, with neither the IR nor any check of an index. A table is a run
// of at least three words in .rodata that a function names and that all lead to its own instructions; it ends where
// the next object starts. It is exact if a switch in that function has just those targets. For 12 of the 928 in
// coreutils no check was found, so recovery also sized them by layout, and their truth is not independent. The tests
// of package cfg use a stronger truth on a smaller program: the labels in the assembly of gcc and clang, from -O0 to
// -O3, with and without PIE.
package main
