package linux

import (
	"slices"
	"syscall"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
)

// IsSequential reports whether control goes only where the first program's own code sends it:
// there is no other thread or process, no timer, and no handler for a signal that the guest could cause unawares.
func (k *Kernel) IsSequential() bool {
	unasked := [...]syscall.Signal{
		syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGTRAP,
		syscall.SIGABRT, syscall.SIGSYS, syscall.SIGPIPE, syscall.SIGXFSZ, syscall.SIGXCPU, syscall.SIGIO,
	}
	return k.isAlone() && !k.detects() && len(k.processes) == 0 && k.inFirstThread() && !k.process.hasExecuted &&
		k.thread.caught == nil &&
		!slices.ContainsFunc(unasked[:], func(s syscall.Signal) bool { return k.process.actions.of(int(s)).handler > ignoreHandler })
}

// Alike reports whether two kernels would answer every call alike. Of what has been printed
// to a pipe, only the last bytes of each stream count.
func (k *Kernel) Alike(other *Kernel, lastBytes int) bool {
	for fd := 1; fd <= 2; fd++ {
		if lastBytes > 0 && !expr.DeepEqual(k.Tail(fd, lastBytes), other.Tail(fd, lastBytes)) {
			return false
		}
	}
	// Reflection keeps this right when a field is added. What two paths share is not looked into.
	return expr.DeepEqual(k.comparable(), other.comparable())
}

// Tail returns the last bytes of standard output (1) or error (2).
func (k *Kernel) Tail(fd, count int) memory.Bytes {
	return k.StreamFrom(fd, max(0, k.output[fd-1].length()-count))
}

func (k *Kernel) comparable() *Kernel {
	c := *k
	c.fs.Decider = nil
	// A stream whose kind is open may yet turn out to be a file that holds what was printed.
	if !slices.ContainsFunc(k.open, func(f *openFile) bool { return f != nil && isUndecidedOutput(f.driver) }) {
		c.output = [2]*chunk{}
	}
	return &c
}

func isUndecidedOutput(d driver) bool {
	_, is := d.(undecidedOutput)
	return is
}
