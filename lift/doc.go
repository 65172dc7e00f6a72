// Package lift translates x86-64 machine code into blocks of a small
// intermediate representation, which is the only statement of what an
// instruction means.
//
// A block is straight-line code in single-assignment form, over values of 1 to 64 bits. A ymm register
// is four 64-bit slots. Flags are stored as the operation that last set them, and only if later code may
// read them, so a comparison reaches the solver as "ult a, b". A block is lifted for one floating-point
// mode; "binexec lift" shows the one in which a program starts.
//
// Where processors differ, the IR gives one answer and marks the bits that may vary. rcpps and rsqrtps
// give the precise result, the x87's functions the correctly rounded one, and an undefined flag is a fixed
// function of the operands. The x87's last opcode, its addresses and its empty registers read as zeros,
// and xsave reports every component as in use.
//
// # Adding an instruction
//
// Add its meaning to its family's file; a VEX form takes the meaning of the legacy instruction of the
// same name. Then add a line of assembly to forms_test.go or forms_later_test.go. The tests run each
// form on the host's processor and through the IR, from random states, and compare registers, flags,
// memory and signals. They fail for an operation that has no form.
//
// This lists the instructions in some binaries that are not lifted, along with any data inside .text:
//
//	go test ./lift -run SystemLibraries -sweep '/usr/bin/*sum'
package lift
