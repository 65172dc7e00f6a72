package sandbox

import (
	"errors"
	"syscall"
	"time"

	"github.com/binexec/binexec/posixmodel/world"
)

// A supervisor is recognised by its argv[0] and its environment. It reads a setup and
// then requests, in gob, and answers each with a response. It ends when its requests do.
const (
	supervisorName = "binexec-sandbox"
	supervisorEnv  = "BINEXEC_SANDBOX_SUPERVISOR"
)

// The descriptors that a supervisor inherits.
const (
	requestFD = 3 + iota
	responseFD
	firstTreeFD
)

type setup struct {
	Isolated bool
	Mounts   []world.Mount
	Writable []writableDir
	TempDir  string // for working directories, where there is no isolation
	UID, GID int    // the guest's, as the supervisor's namespace numbers them

	CorePattern string // the host's kernel.core_pattern, which the supervisor reads if this is empty
}

type writableDir struct {
	Path   string
	TreeFD int // a mount that is ready to attach, if not zero
}

type request struct {
	Program   string // empty for a dry run, which does all but execute it
	Input     world.Input
	Timeout   time.Duration
	MaxOutput int
	Watches   []watch
	Frames    bool

	AllAddresses bool
}

type watch struct {
	Location world.Location
	Path     string // of the module, as /proc/PID/maps gives it
	Offset   uint64 // of the instruction in that file
	Original byte   // the instruction's first byte
	IsEntry  bool   // it is watched only to know when failures start
}

type response struct {
	Result  world.Result
	Failure *failure
}

// A failure is an error that can cross the pipe.
type failure struct {
	Message string
	Errno   syscall.Errno
}

func (f *failure) Error() string { return f.Message }
func (f *failure) Unwrap() error { return f.Errno }

func respond(result world.Result, err error) response {
	if err == nil {
		return response{Result: result}
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return response{Failure: &failure{Message: err.Error(), Errno: errno}}
}

func (r response) err() error {
	if r.Failure == nil {
		return nil
	}
	return r.Failure
}
