package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

const (
	drivers      = "bench/peers/drivers/"
	requirements = drivers + "requirements.txt"
)

// installPeers returns the Python of a virtual environment in dir, which it makes once.
func installPeers(dir string) (string, error) {
	version, err := rig.Digest(requirements)
	if err != nil {
		return "", err
	}
	environment := filepath.Join(dir, "venv-"+version)
	python, finished := filepath.Join(environment, "bin/python"), filepath.Join(environment, "finished")
	if _, err := os.Stat(finished); err == nil {
		return python, nil
	}
	log.Print("installing angr and Triton into ", environment)
	if err := rig.Command("python3", "-m", "venv", "--clear", environment); err != nil {
		return "", fmt.Errorf("making a virtual environment (is python3-venv installed?): %w", err)
	}
	if err := rig.Command(python, "-m", "pip", "install", "--quiet", "-r", requirements); err != nil {
		return "", err
	}
	return python, os.WriteFile(finished, nil, 0o644)
}

func peerTools(python string) []tool {
	peer := func(name string, rounds int, driver string, more ...string) tool {
		attempt := func(ctx context.Context, core rig.Core, t task, limit time.Duration) (result, error) {
			t.Unicorn = name == angrUnicorn
			return drive(ctx, core, t, limit, python, "-B", driver)
		}
		return tool{name: name, rounds: rounds, files: append(more, driver, drivers+"protocol.py", requirements), attempt: attempt}
	}
	return []tool{
		peer(angr, 1, drivers+"with_angr.py"),
		peer(angrUnicorn, 10, drivers+"with_angr.py"),
		peer(triton, 1, drivers+"with_triton.py", drivers+"triton_process.py"),
	}
}

// An event is a line that a driver prints. The other side is drivers/protocol.py.
type event struct {
	Kind, Text string
	Args       [][]byte
	Stdin      []byte
}

// drive stops a driver at its first answer that holds natively, and takes the time at which that was printed.
func drive(ctx context.Context, core rig.Core, t task, limit time.Duration, driver ...string) (result, error) {
	t.Args = append([]string{}, t.Args...) // not null
	request, err := json.Marshal(t)
	if err != nil {
		return result{}, err
	}
	l := listener{task: t}
	end, err := follow(ctx, core, limit, append(driver, string(request)), func(printed line) bool {
		l.err = l.hear(ctx, printed)
		return l.reached || l.err != nil
	})
	if end.aborted { // a fault of the peer's native code, not of the driver
		l.lack, end.failure = "it aborts", nil
	}
	if err := errors.Join(err, l.err, end.failure); err != nil {
		return result{}, err
	}
	r := l.result
	r.Peak = end.peak
	switch {
	case l.reached:
	case end.killed:
		r.Elapsed, r.TimedOut = limit, true
	case r.Paths > 0 || r.Output != "":
		r.Elapsed = end.elapsed
	default:
		r.Elapsed, r.Failure = end.elapsed, cmp.Or(l.lack, "it ran out of paths")
	}
	return r, nil
}

// A listener gathers a result from a driver's events.
type listener struct {
	task    task
	result  result
	reached bool
	lack    string // what ended some of its paths early
	err     error
}

func (l *listener) hear(ctx context.Context, printed line) (err error) {
	if !bytes.HasPrefix(printed.text, []byte("{")) {
		return nil // angr's native library prints remarks of its own
	}
	var e event
	if err := json.Unmarshal(printed.text, &e); err != nil {
		return fmt.Errorf("the driver printed %q: %w", printed.text, err)
	}
	switch e.Kind {
	case "ready":
		l.result.StartUp = printed.at
	case "output":
		l.result.Output = e.Text
	case "path":
		l.result.Paths++
	case "end":
		l.lack = e.Text
	case "answer":
		var args []string
		for _, arg := range e.Args {
			args = append(args, string(arg))
		}
		if l.reached, err = l.task.reachedBy(ctx, args, e.Stdin); l.reached {
			l.result.Elapsed = printed.at
		} else {
			l.result.Wrong++
		}
	}
	return err
}
