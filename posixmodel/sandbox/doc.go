// Package sandbox runs a program on the real CPU, in the world that package world
// describes, where it cannot harm the host. See docs/sandbox.md.
//
// A run takes three processes:
//
//   - The supervisor is this binary, executed again in new mount, network and UTS namespaces, and taken over
//     by this package's init function. It builds the guest's root once, and serves one run at a time.
//   - Init is a bare fork of it for each run, in new user, mount, PID, IPC and cgroup namespaces. It has no
//     Go runtime, whose threads would take PID 2.
//   - The guest is init's child. As PID 1, its abort would die of SIGSEGV. It has no capabilities, cannot gain
//     privileges, and is the first choice of the out-of-memory killer.
//
// When binexec dies, the supervisor's pipe closes and it kills init, which ends the namespace.
//
// The supervisor uses ptrace to plant one-shot breakpoints at address targets, to inject failing calls, and to
// unwind the thread that a fatal signal is about to reach. It also uses it where kernel.core_pattern names a
// socket: no limit on cores stops that dump, so each process is made undumpable just before a signal kills it.
//
// The benchmarks of this package time a run, which takes a few milliseconds.
package sandbox
