package linux

import "syscall"

// injectedFailure reports whether the call is to fail without effect.
func (*call) injectedFailure() (syscall.Errno, bool) { return 0, false }
