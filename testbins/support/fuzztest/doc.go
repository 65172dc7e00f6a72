// Package fuzztest holds what the fuzz targets of binexec's readers share.
//
// Programs, cores, bug reports, tests, cases and checkpoints may come from anyone. So each reader has limits,
// and a fuzz target that fails on a panic, on a run of ten seconds, or on allocating out of proportion to its
// input. "make test" runs their seeds, and "make fuzz" fuzzes each in turn. This fuzzes one:
//
//	go test ./cfgrecover/cfg -run '^$' -fuzz FuzzELF -fuzztime 10m -fuzzminimizetime 50x
//
// The input of a target that uses Damage is a list of edits to files that the test builds, so a finding repeats
// only with the same compiler. Keep one as a test that builds the damage by hand.
package fuzztest
