// Package linux models the kernel for a machine: it loads the program, and
// answers its system calls and faults. docs/syscalls.md lists the calls.
//
// # Adding a call
//
// The rows of table.go and table_files.go drive both dispatch and that page. After changing them, run
//
//	go test ./posixmodel/linux -run Page -update
//
// A call or flag that only some kernels have works if the host's has it, and otherwise fails as it does
// there. The model finds out by a call that has no effect.
//
// # Time and the schedule
//
// The clock is virtual. Each reading moves it a little, and it jumps ahead when every thread waits or
// spins without changing anything. A thread runs until it waits, yields or ends its time slice; then the
// one that has been off the processor longest goes on. Only this schedule is explored.
//
// Before a verdict, the concurrent part of each path runs again under package race. These order events:
// making a thread or process, and joining it; a write to a pipe and the read of its first byte; closing a
// pipe and reading to its end; a signal that stays blocked until it is waited for. Two writes race only
// if the value is read.
//
// # Symbolic operands
//
// An operand forks over the classes of values that a call treats alike. All descriptors above the highest
// that has been open share a path, as do all lengths that pass the end of a file, and all lengths of a
// mapping that make the same number of pages.
//
// A path name forks for each entry that it can name, and once for a missing one, whose bytes stay symbolic.
// So do those of a name that a call creates: later look-ups fork on equality with it, and a listing on its
// length. A symbolic file's type is decided when a path first leads to it, and the kind of standard output
// by the first call that tells the kinds apart. A read of an unbounded stream forks on where it ends: first
// at once, then within runs that double in length, so that a long read makes one fork at a time.
//
// # Listing /proc
//
// A listing has only the files that the model knows, so such a run depends on the host, and its case takes
// its files from the native run. The two must still end alike. To that end /proc/1/fd and
// /proc/sys/vm/drop_caches cannot be read, and /proc/self/pagemap is endless zeros.
package linux
