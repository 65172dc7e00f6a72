// Package solver decides conditions on a program's input bytes, and finds inputs that satisfy them.
//
// The only variables are input bytes, and values are at most 64 bits wide. Every state has a witness, an input that
// satisfies its path, so a query never starts from nothing: it repairs the witness to satisfy one more condition.
// Most queries end long before SAT.
//
// # Paths
//
// A path is persistent and has three parts:
//   - a set of allowed values for each byte, which absorbs every condition on one byte;
//   - groups of the remaining conditions, merged when they share a byte that is not fixed, so that the independent
//     slice of a query is a look-up;
//   - the known bits and intervals that conditions imply for terms of several bytes.
//
// Decide, Fixed, Bounds and Tabulate read these and never search. Their effort is limited by a count of operators,
// not by time or by what is cached, so a saved state rebuilds the same way in any process. Fixed can miss a value
// that only a search would prove, even after e == c was assumed.
//
// # Layers
//
// Solve tries these in order. [New] lists those that work on a slice.
//   - Byte sets settle a condition on one byte that is tied to no other.
//   - Splitting turns conjunctions, multi-byte equalities and string comparisons into byte sets. It matches a number
//     with a constant digit by digit.
//   - Checksums are left out at first. Once the other conditions hold, the stored bytes are made to match.
//   - Guesses try the nearest input in the byte sets, a cached answer, recent solutions, and all bytes high or low.
//   - Propagation sends sets forwards and backwards through the slice, and a search splits the most significant open
//     byte. A search that ends is a proof.
//   - Short enumeration settles slices with few assignments, in the order of the input and case by case.
//   - Equations that are linear in the bytes, as sampling shows, are solved as a lattice, for a point within the byte sets.
//   - Number search moves one number at a time by ever smaller steps, for floating point.
//   - Local search moves one byte at a time to its best value, for hashes that must have a given value.
//   - Annealing takes long chains of choices by single bytes, which merged paths leave.
//   - Random restarts find what one bad early choice hid from the first search.
//   - Long enumeration settles a few digits that are multiplied and divided. It stops once it looks dearer than SAT.
//   - gini gets the rest, with the bits that propagation found as constants.
//   - An external solver, if there is one, gets what gini leaves of a query with a long limit. Queries are in the
//     logic QF_BV. A floating-point function is stated as the gates that gini gets, since SMT-LIB's floats have no
//     NaN payloads.
//
// # Floating point
//
// An SSE, FMA or x87 operation is a call of a function in package fp, from bit patterns to a bit pattern. Three
// layers understand calls.
//   - Propagation. While no operand changes its sign, the basic functions are monotonic, so the results lie between
//     those at the corners. Bisection on that gives the operands that can reach a result. This inverts x*3.7+1 ==
//     11.5, and proves that no integer converts to 0.5.
//   - Number search. The bytes under an operand are the digits of a counter, binary or decimal. The search counts up
//     and down to shrink the number of floats between the sides of each comparison. It starts from the witness, then
//     from zeros, infinities, NaN and the program's constants. It only evaluates, so it also works through long
//     double and the code of libm.
//   - Circuits. Each function is built from gates, with denormals, NaN payloads and every rounding mode, so SAT can
//     prove a condition impossible. The x87's transcendental instructions have no circuits, so SAT lets them take any
//     value.
//
// # Costs
//
// Intervals do not pass through long double operations. Nor do they relate two terms, so x < y with y < x on wide
// values goes to SAT. Each query lays out its whole slice again, and each SAT call starts a fresh gini.
//
// A query's limit is an amount of work, which includes gini's propagations and conflicts. Only an external solver
// gets a time.
//
// A unit of Stats.Work should be about 3 ns. The ns/work column of the benchmarks checks that:
//
//	go test -run '^$' -bench . ./binexec/solver ./binexec/expr
package solver
