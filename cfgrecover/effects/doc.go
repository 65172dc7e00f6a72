// Package effects finds what machine code may write and read, by abstract interpretation of its IR, one module at a
// time. Addresses are as objdump prints them. docs/cfg.md lists what it assumes.
//
// Each function is interpreted once, with its arguments as symbols, and callers apply its summary. A value is a range
// of numbers, or a range of offsets into the frame, the module's data or an argument. A pointer is tracked in
// registers and in the frame. Once it goes anywhere else its object has escaped, and only what has escaped can be
// behind a pointer that is not tracked.
//
// A frame escapes as a whole. A global escapes with the object before it, since a pointer may be one past an end.
// Without symbols, an object runs to the end of its section. In a module of over 30,000 blocks all data counts as
// escaped.
//
// # What code may write
//
//   - A store through a tracked pointer: its range of offsets.
//   - A store through any other pointer: what has escaped, and memory outside the module.
//   - A call in the module: what the callee's summary says, given the arguments.
//   - A well-known libc function: its out-arguments, libc's own data and the kernel.
//   - Any other call: what has escaped, its arguments included, and what functions whose address is taken write.
package effects
