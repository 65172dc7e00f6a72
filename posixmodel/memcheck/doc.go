// Package memcheck finds memory errors in a running guest. The real allocator runs,
// and is watched: what lies around its blocks, and what has been freed, is forbidden
// memory. docs/memory-errors.md says what that can and cannot see.
//
// Since the heap keeps its layout, glibc's own checks fire as they do natively. Only accesses to forbidden
// bytes are examined. The marks and the list of blocks belong to the address space, so a fork shares them.
//
// The C library's string functions read whole vectors, past the end of a string. So their operands are
// checked on entry, as the C standard defines them, and their own reads are let through. An error inside
// a shared C library is blamed on the program's call.
//
// A stripped static program has no names to hook. It is stopped at main, and its functions are called on
// probe inputs: malloc is the innermost one that maps a large block when asked to, free unmaps that, and
// strlen agrees with its summary. With glibc, the candidates for string functions are those that IFUNC
// resolvers choose. With musl any function is one, but it counts only if the probes ran all its blocks.
//
// [Checker.Screen] is for searches that make many short runs. It replaces the allocator, and only names suspects.
//
// The tests run cases of every heap kind under valgrind, which must report the same error.
package memcheck
