// Package track follows a concrete run value by value, to find the memory errors that forbidden bytes cannot show.
// Each value has an origin, and a mask of its undefined bits.
//
// # Origins
//
// A pointer has its origin where malloc returns it, or where an instruction takes an address in the data of a
// module or in its own frame. Adding a small number keeps the origin, and a difference within one object has none.
// Whatever else is made of a pointer is mixed, and is never checked: so a pointer that is moved from one block
// to another by their difference is no error.
//
// Compilers fold offsets into addresses, so the address that is taken may lie in a neighbour of the variable that is meant.
// An origin therefore gets its bounds from the first access through it: those of the variable there, or else of the
// section, or of the frame below its canary and saved registers. If that access leaves the object that was named, it is
// an error only if it lands where no variable can be, or if the same instruction has been seen to stay inside, in any run.
// Until then it is a [Doubt].
//
// # Undefined bits
//
// New blocks and stack frames start undefined. Bits follow each operator exactly where that is cheap, as they do in
// valgrind. The mask of a vector comparison counts as defined, since string routines compare more than they use.
//
// # Reaches
//
// A run also measures how near each instruction has come to an error, for a search to steer by.
package track
