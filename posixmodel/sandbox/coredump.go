package sandbox

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// coreLimit returns the limit on core files that spares the host a dump, given its kernel.core_pattern.
func coreLimit(pattern string) uint64 {
	if strings.HasPrefix(pattern, "|") {
		return 1 // the only value that keeps Linux from starting the host's crash reporter
	}
	return 0
}

// dumpsToSocket reports whether Linux hands every core to a listener, which it does whatever the limit. It spares only a process
// that is not dumpable. execve resets that mark, and it closes /proc/self to its bearer, so the tracer sets it just before the end.
func dumpsToSocket(pattern string) bool { return strings.HasPrefix(pattern, "@") }

func dumpsCore(signal unix.Signal) bool {
	switch signal {
	case unix.SIGQUIT, unix.SIGILL, unix.SIGTRAP, unix.SIGABRT, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGXCPU, unix.SIGXFSZ, unix.SIGSYS:
		return true
	}
	return false
}

// forbidDump readies a thread that is about to get a signal to call prctl first, if it would dump core. It must then be stepped once.
func (t *tracer) forbidDump(tid int, signal unix.Signal) (isReady bool) {
	var regs unix.PtraceRegs
	if t.dying == nil || !dumpsCore(signal) || !t.isFatal(tid, signal) || unix.PtraceGetRegs(tid, &regs) != nil {
		return false
	}
	if regs.Rip = t.systemCallInstruction(tid); regs.Rip == 0 {
		return false
	}
	regs.Rax, regs.Rdi, regs.Rsi = unix.SYS_PRCTL, unix.PR_SET_DUMPABLE, 0
	regs.Orig_rax = math.MaxUint64 // so that no interrupted call is restarted
	t.fail(unix.PtraceSetRegs(tid, &regs))
	others := ^(uint64(1) << (signal - 1)) // no handler may run on these registers
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SETSIGMASK, uintptr(tid), unsafe.Sizeof(others), uintptr(unsafe.Pointer(&others)), 0, 0); errno != 0 {
		t.fail(errno)
	}
	t.dying[tid] = signal
	return true
}

// systemCallInstruction returns the address of one in a thread's code, or zero. Writing one would disturb other threads.
func (t *tracer) systemCallInstruction(tid int) uint64 {
	maps, _ := t.proc.ReadFile(fmt.Sprintf("%d/maps", tid)) // fails only if the thread is gone
	lines := strings.Split(string(maps), "\n")
	page := make([]byte, 4096)
	for i := len(lines) - 1; i >= 0; i-- { // the vDSO and the loader are at the top
		var start, end uint64
		var rights string
		if _, err := fmt.Sscanf(lines[i], "%x-%x %s", &start, &end, &rights); err != nil || !strings.Contains(rights, "x") {
			continue
		}
		for ; start < end; start += uint64(len(page)) {
			if _, err := threadMemory(tid).ReadAt(page, int64(start)); err != nil {
				break
			}
			if at := bytes.Index(page, []byte{0x0f, 0x05}); at >= 0 {
				return start + uint64(at)
			}
		}
	}
	return 0
}
