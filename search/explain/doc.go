// Package explain says why an input makes a program fail. It runs only the model.
//
//   - The fault is the run's first memory error, or else its signal or panic. Later errors are taken to follow from it.
//   - The chain is a backward slice of the bad value: an address, a divisor, or what the last branch before an abort tested.
//     The run is kept as snapshots. Its end is traced, and before that only the stretches that change a wanted value.
//     Of the slice's ways back the cheapest is shown: each step to a less likely source costs, and so does an end outside the input.
//   - Near inputs differ from the case in a byte, a span or a number. Those that survive show which bytes matter, and the
//     branches that they take otherwise. A limit on a number is found by bisection, so it holds for the values that were tried.
//
// Most fixes add a check away from the fault. So the cause has one line for each role, in an order that depends on the kind
// of fault: the value's origin, a check that it passed, the branch that the fault or the origin is control-dependent on,
// the caller, and so on. bench/crashes measures that.
package explain
