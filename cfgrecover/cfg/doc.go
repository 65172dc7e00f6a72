// Package cfg recovers functions and their control flow from machine code, with or without symbols. Addresses are as
// objdump prints them. docs/cfg.md lists the limits.
//
// # Functions
//
// Functions come from .eh_frame, symbols, init and fini arrays, IFUNC resolvers, call targets and code whose address
// is taken. Code that none of these covers counts as a function if it holds only instructions that compilers emit,
// keeps to its own stack frame and saved registers, and does not run into other code. A cold part is joined to the
// function that branches to it.
//
// main is found by its symbol, or else is the first function that the entry code passes as a first argument. This
// covers glibc and musl, static and dynamic.
//
// # Jump tables
//
// The IR of each path back from the jump is evaluated until it passes a check of the index. The jump is then computed
// for every value that the check lets through. A base that was loaded outside a loop is found from its reaching
// definitions.
//
// A mask, an unreachable default, a Rust match or a computed goto leaves no check. Entries are then read up to the
// next address that code names, or the first that is not an instruction of the function.
//
// # Calls
//
// A call leads on only once a return is reachable in its callee, so recursion that never ends is found too. Library
// functions such as exit and __cxa_throw are known by name. error and error_at_line do not return when the status is
// a constant other than zero. A function in the file is followed with that constant as its first argument, which
// recognises a linked-in error and any function like it.
//
// Library calls are seen through the PLT, through the GOT (-fno-plt), and through a register that was loaded from the
// GOT. Any jump, branch or fall into another function is a tail call. Landing pads come from the call-site tables of
// .gcc_except_table.
//
// Post-dominators and control dependence are computed for each function on demand. A call that never returns counts
// as an exit, as does the last block of an endless loop.
package cfg
