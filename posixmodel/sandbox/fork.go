package sandbox

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The guest must be PID 2, which a Go program as PID 1 would have spent on a thread.
// So init is a bare fork of the supervisor. The Go runtime does not survive a fork:
// the child may not allocate, grow its stack or take a signal. It therefore only plays
// system calls that were written down beforehand.

// A step is one system call.
type step struct {
	what     string
	number   uintptr
	args     [5]uintptr
	optional bool
}

// A report is a message from init or the guest-to-be to the supervisor.
type report struct {
	Kind  int32
	Step  int32 // that failed
	Value int32 // an errno or a wait status
}

const (
	reportReady = iota + 1
	reportFailed
	reportEnded
)

// A script is all that happens between the fork and the guest's first instruction.
type script struct {
	steps []step
	// Init plays the steps before gateAt, waits for the supervisor, plays those before
	// guestAt and forks. The guest-to-be plays the rest.
	gateAt, guestAt int
	channel         uintptr // a socket to the supervisor
	message         report
	pinned          []any // what the steps point to
}

func (s *script) must(what string, number uintptr, args ...uintptr) {
	st := step{what: what, number: number}
	copy(st.args[:], args)
	s.steps = append(s.steps, st)
}

func (s *script) try(number uintptr, args ...uintptr) {
	s.must("", number, args...)
	s.steps[len(s.steps)-1].optional = true
}

// pin returns the address of a value, which stays valid as long as the script.
func pin[T any](s *script, value *T) uintptr {
	s.pinned = append(s.pinned, value)
	return uintptr(unsafe.Pointer(value))
}

func (s *script) text(value string) uintptr { return pin(s, &append([]byte(value), 0)[0]) }

func (s *script) texts(values []string) uintptr {
	pointers := make([]uintptr, len(values)+1)
	for i, value := range values {
		pointers[i] = s.text(value)
	}
	return pin(s, &pointers[0])
}

// start forks init, with every signal blocked. The calling goroutine must be locked to its thread.
func (s *script) start(cloneFlags uintptr) (pid int, err error) {
	var all, previous unix.Sigset_t
	all.Val[0] = ^uint64(0)
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &previous); err != nil {
		return 0, err
	}
	child, errno := s.forkInit(cloneFlags)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil) // as valid as the call above
	if errno != 0 {
		return 0, errno
	}
	return int(child), nil
}

//go:nosplit
//go:norace
func (s *script) forkInit(cloneFlags uintptr) (pid uintptr, errno syscall.Errno) {
	pid, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, cloneFlags|uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		return pid, errno
	}
	s.play(0, s.gateAt)
	s.send(reportReady, 0, 0)
	if n, _, _ := syscall.RawSyscall6(unix.SYS_READ, s.channel, uintptr(unsafe.Pointer(&s.message)), 1, 0, 0, 0); n != 1 {
		exit()
	}
	s.play(s.gateAt, s.guestAt)

	guest, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 {
		s.send(reportFailed, len(s.steps), int32(errno))
		exit()
	}
	if guest == 0 {
		s.play(s.guestAt, len(s.steps))
		exit()
	}
	const anyChild = ^uintptr(0)
	for pid != guest && (errno == 0 || errno == unix.EINTR) {
		pid, _, errno = syscall.RawSyscall6(unix.SYS_WAIT4, anyChild, uintptr(unsafe.Pointer(&s.message.Value)), unix.WALL, 0, 0, 0)
		if pid == guest && syscall.WaitStatus(s.message.Value)&0xff == stoppedStatus {
			// Only a guest that made init its tracer stops here. It goes on as if untraced.
			_, _, _ = syscall.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_CONT, guest, 0, uintptr(s.message.Value>>8&0xff), 0, 0)
			pid = 0
		}
	}
	if pid == guest {
		s.send(reportEnded, 0, s.message.Value)
	}
	exit()
	return 0, 0
}

const stoppedStatus = 0x7f

//go:nosplit
//go:norace
func (s *script) play(from, to int) {
	for i := from; i < to; i++ {
		st := &s.steps[i]
		_, _, errno := syscall.RawSyscall6(st.number, st.args[0], st.args[1], st.args[2], st.args[3], st.args[4], 0)
		if errno != 0 && !st.optional {
			s.send(reportFailed, i, int32(errno))
			exit()
		}
	}
}

//go:nosplit
//go:norace
func (s *script) send(kind int32, step int, value int32) {
	s.message = report{Kind: kind, Step: int32(step), Value: value}
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, s.channel, uintptr(unsafe.Pointer(&s.message)), unsafe.Sizeof(s.message), 0, 0, 0)
}

//go:nosplit
//go:norace
func exit() {
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
	}
}

// failure explains a report of a failed step.
func (s *script) failure(r report) error {
	what := "forking the guest"
	if int(r.Step) < len(s.steps) {
		what = s.steps[r.Step].what
	}
	return doing(what, syscall.Errno(r.Value))
}
