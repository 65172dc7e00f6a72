// Package native compiles the flat operations of hot blocks to x86-64, and runs them.
//
// Generated code and the interpreter can change places before any operation, since an exit writes the few slots that
// live in the host's registers back to memory. So the code handles only the usual case of each operation, and exits for
// the rest: a miss in the TLB, a division by zero, an edge that has no link yet.
//
// A guest cannot reach the host through it:
//
//   - No guest instruction is copied. Only constants of the guest's appear in the code, as immediates.
//   - Each access goes through the TLB, and each computed jump through a table of compiled blocks.
//   - A return goes where the host's own call said. What the guest's stack holds is only compared with that call's record.
//   - The code is written through one mapping and run through another, so none is writable and executable.
//   - Each block pays from a budget, because Go cannot preempt generated code. It stops exactly where the interpreter would.
package native
