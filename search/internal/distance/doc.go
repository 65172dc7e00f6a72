// Package distance measures how far a state is from some blocks, along paths on which calls and returns match.
//
// Two tables are computed ahead: from each block to its function's return, and from each block to a target without
// returning. A query joins them along the state's own call stack.
//
// The graph spans the program, its libraries other than the C and C++ runtime, and any library that holds a target.
// Other library calls cost 4 blocks. An indirect edge that has not been seen may lead to any function whose address
// is taken, at a cost of 1,000, so it makes a target far rather than unreachable. Edges seen at run time are added,
// callbacks from libc too.
package distance
