package world

import (
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// MaxSignal is the highest number of a signal.
const MaxSignal = 64

// SignalName returns a name such as "SIGSEGV". Real-time signals are named as gdb does, "SIG34".
func SignalName(number int) string {
	if name := unix.SignalName(syscall.Signal(number)); name != "" {
		return name
	}
	return "SIG" + strconv.Itoa(number)
}

// SignalNumber is the inverse of SignalName. Case and the prefix SIG are optional.
func SignalNumber(name string) (int, bool) {
	bare := strings.TrimPrefix(strings.ToUpper(name), "SIG")
	if number, err := strconv.ParseUint(bare, 10, 8); err == nil && number >= 1 && number <= MaxSignal {
		return int(number), true
	}
	number := unix.SignalNum("SIG" + bare)
	return int(number), number != 0
}
