package smtlib

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	longestQuote = 200 // of what a solver says, in a message
	// lastWords is how long a solver that has closed its output may take to exit.
	lastWords = 100 * time.Millisecond
)

// A process is a running solver.
type process struct {
	input   io.Writer
	output  *bufio.Reader
	kill    context.CancelFunc
	queries int

	ended chan struct{}
	// These may be read once it has ended.
	state  *os.ProcessState
	stderr opening
}

// start runs a program until ctx ends or kill is called.
func start(ctx context.Context, memory uint64, name string, args ...string) (*process, error) {
	output, childOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOutput.Close()
	ctx, kill := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { output.Close() })
	p := &process{output: bufio.NewReader(output), kill: kill, ended: make(chan struct{})}

	command := exec.CommandContext(ctx, name, args...)
	command.Stdout, command.Stderr, command.WaitDelay = childOutput, &p.stderr, lastWords
	// In a group of its own it does not get the terminal's Ctrl-C.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if p.input, err = command.StdinPipe(); err == nil {
		started := make(chan error)
		go p.attend(command, memory, started)
		err = <-started
	}
	if err != nil {
		kill()
		return nil, fmt.Errorf("could not be started (%w)", err)
	}
	return p, nil
}

func (p *process) attend(command *exec.Cmd, memory uint64, started chan<- error) {
	// Pdeathsig is sent when the parent thread ends, and other goroutines end theirs.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.ended)
	if err := command.Start(); err != nil {
		started <- err
		return
	}
	lowerLimit(command.Process.Pid, unix.RLIMIT_AS, memory) // not every solver has an option for it
	lowerLimit(command.Process.Pid, unix.RLIMIT_CORE, 0)
	started <- nil
	_ = command.Wait() // the state says as much
	p.state = command.ProcessState
}

// lowerLimit fails only if the process is gone, which its first query will show.
func lowerLimit(pid, resource int, most uint64) {
	var limit unix.Rlimit
	if unix.Prlimit(pid, resource, nil, &limit) == nil {
		limit.Cur = min(limit.Cur, most)
		_ = unix.Prlimit(pid, resource, &limit, nil)
	}
}

func (p *process) stop() {
	p.kill()
	<-p.ended
}

// send does not wait, since a solver may stop reading until its complaints are read.
// If it fails, so does the next receive.
func (p *process) send(text []byte) {
	go func() { _, _ = p.input.Write(text) }()
}

// receive reads a word, a string or a list of at most limit bytes, and cuts off a longer one.
func (p *process) receive(limit int) (string, error) {
	var reply []byte
	for depth, quoted := 0, false; len(reply) < limit; {
		c, err := p.output.ReadByte()
		switch {
		case err != nil:
			return "", p.obituary()
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c <= ' ' && len(reply) == 0:
			continue
		case c == '\n' && depth <= 0:
			return strings.TrimSpace(string(reply)), nil
		}
		reply = append(reply, c)
	}
	return string(reply), nil
}

func (p *process) obituary() error {
	select {
	case <-p.ended:
	case <-time.After(2 * lastWords):
		return errors.New("closed its output")
	}
	if said := strings.TrimSpace(string(p.stderr)); said != "" {
		return fmt.Errorf("ended (%v) and said %q", p.state, said)
	}
	return fmt.Errorf("ended (%v)", p.state)
}

// An opening keeps the start of what is written to it.
type opening []byte

func (o *opening) Write(data []byte) (int, error) {
	*o = append(*o, data[:min(len(data), longestQuote-len(*o))]...)
	return len(data), nil
}
