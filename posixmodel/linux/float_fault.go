package linux

import (
	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
)

// floatFault returns the signal for an unmasked floating-point exception at pc.
func floatFault(f machine.Fault, pc uint64) (signalInfo, trap) {
	const x87Vector, simdVector = 16, 19
	const divided, overflowed, underflowed, inexact, invalid = 3, 4, 5, 6, 7
	info := signalInfo{signal: int(unix.SIGFPE), code: underflowed, sender: pc}
	switch f.Exception {
	case fp.Invalid:
		info.code = invalid
	case fp.DivideByZero:
		info.code = divided
	case fp.Overflow:
		info.code = overflowed
	case fp.Inexact:
		info.code = inexact
	}
	if f.Kind == ir.FaultX87 {
		return info, trap{vector: x87Vector}
	}
	return info, trap{vector: simdVector}
}
