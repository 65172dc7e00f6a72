// Package modref finds what a call may write, and which parts of it give a location its value.
//
// It is a points-to analysis that starts from the state at the call, where pointers are concrete. It follows them
// through the function and its callees, across libraries and function pointers, and gives ranges of addresses. A
// function that links a new node into a list comes out as writing the list's head and the last node's link. An answer
// is used again while the pointers that it read are the same. Package effects bounds the indices and knows the C
// library.
//
// # What code may write
//
//   - A store at a fixed offset from a pointer: those bytes.
//   - A store with an index: as far as the index is bounded, and at most the heap block, frame or variable.
//   - malloc: its arena. free and realloc: the whole block.
//   - A well-known libc function: its out-arguments, errno and the kernel; with streams, libc's data and buffers.
//   - Any other libc function or system call, a caught exception, or pointers that lead to too much: all writable
//     memory.
//
// Only paths that return count. Fields are told apart, but neither the order of stores nor the calls of one function.
// Pointers that earlier skipped calls may have stored or returned are followed too. The assumptions of docs/cfg.md
// hold here as well, so a store that overflows its object, or goes through a pointer that was copied byte by byte,
// can be missed.
//
// # Slices
//
// A slice for some memory, for the result or for the kernel lists the calls that a recovery passes over, and the
// branches that it leaves for their post-dominator. It keeps the stores that may reach the location, and what they
// depend on for values and for control. The instructions between those still run, so it keeps what their addresses
// depend on too.
//
// It keeps all allocations or none, and all system calls or none. It may pass over a call that exits, but keeps a
// branch whose sides do not meet again. On large optimised functions a slice often keeps over 95% of the code.
//
// Both analyses are tested by running calls of random programs and of coreutils. Each byte and register that a call
// changes must have been predicted, and a sliced run must give its location the value that a whole one does.
package modref
