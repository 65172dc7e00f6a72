// Command engine measures concrete speed, that of code in a writable mapping, fork speed and solver speed on one core.
//
// It times whole commands on the programs of testbins/workloads, and gives the median of five. The times of KLEE 3.2
// (LLVM 14, Z3) in docs/benchmarks.md are from another machine, scaled by the ratio of the two machines' native
// speeds on compute.c.
package main
