// Package target reads the targets that users name, and says when a run has met one.
package target

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/trace"
	"github.com/binexec/binexec/internal/world"
)

// A Kind is a sort of target.
type Kind uint8

// The sorts of target.
const (
	Code   Kind = iota // any of some instructions
	Exit               // an exit status
	Signal             // death by one signal
	Crash              // death by any signal, or a memory error
	Output             // a text on standard output or error
	Stack              // death by one signal with a call stack, or with no signal, being there
)

// A Place is an instruction, at the address that objdump prints.
type Place struct {
	Module *guest.Module
	Addr   uint64
}

// Location returns the place as the sandbox names it.
func (p Place) Location() world.Location {
	return world.Location{Module: p.Module.Path, Address: p.Addr}
}

// A Target is something that a run may get to.
type Target struct {
	Text   string // as the user wrote it
	Kind   Kind
	Places []Place
	Number int // the exit status, the signal, or the stream's descriptor
	Needle []byte

	Stack *CallStack
	// Report is what the file that Text names says, if it names one.
	Report *trace.Report
	// HeapAbort says that the stack ends in an abort inside glibc's allocator, so the fault lies earlier.
	HeapAbort bool
}

// Parse resolves a target. base is where the user's disassembler put the program, or zero.
func Parse(text string, program *guest.Program, base uint64) (*Target, error) {
	return (&Target{Text: text}).resolve(program, base)
}

// ParseSent is Parse for a target of another machine, which comes with its Report. It opens no file.
func ParseSent(text string, report trace.Report, program *guest.Program, base uint64) (*Target, error) {
	return (&Target{Text: text, Report: &report}).resolve(program, base)
}

func (t *Target) resolve(program *guest.Program, base uint64) (*Target, error) {
	if err := t.parse(program, base); err != nil {
		return nil, fmt.Errorf("target %q: %w", t.Text, err)
	}
	return t, nil
}

func (t *Target) parse(program *guest.Program, base uint64) (err error) {
	prefix, rest, _ := strings.Cut(t.Text, ":")
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	if strings.HasPrefix(rest, ":") && prefix != "stdout" && prefix != "stderr" {
		prefix = "" // a C++ or Rust name, such as signal::raise
	}
	switch {
	case t.Text == "crash":
		t.Kind = Crash
	case !strings.Contains(t.Text, ":"):
		t.Places, err = findCode(strings.TrimSpace(t.Text), program, base)
	case prefix == "trace":
		if t.Report == nil {
			if t.Report, err = readReport(program, strings.TrimSpace(rest)); err != nil {
				return err
			}
		}
		reported, err := fromReport(program, t.Text, t.Report)
		if err != nil {
			return err
		}
		*t = *reported
	case prefix == "exit":
		t.Kind = Exit
		if t.Number, err = strconv.Atoi(strings.TrimSpace(rest)); err != nil || t.Number < 0 || t.Number > 255 {
			return errors.New("an exit status is a number from 0 to 255")
		}
	case prefix == "signal":
		t.Kind = Signal
		t.Number, err = parseSignal(strings.TrimSpace(rest))
	case prefix == "stdout" || prefix == "stderr":
		t.Kind, t.Needle, t.Number = Output, []byte(rest), 1
		if prefix == "stderr" {
			t.Number = 2
		}
		if rest == "" {
			return errors.New("the text to look for is empty")
		}
	default:
		t.Places, err = findCode(strings.TrimSpace(t.Text), program, base)
	}
	return err
}

func parseSignal(name string) (int, error) {
	if number, ok := world.SignalNumber(name); ok {
		return number, nil
	}
	if number, err := strconv.Atoi(name); err == nil && number >= 1 && number <= world.MaxSignal {
		return number, nil
	}
	return 0, errors.New("no such signal; write a name such as SIGSEGV, or a number")
}

// MetBy reports whether a run met the target. The run must have watched its places, and for a
// Stack have its Frames. Of a Stack with no signal a result shows only the place: IsAt checks the rest.
func (t *Target) MetBy(r *world.Result) bool {
	switch t.Kind {
	case Exit:
		return r.Outcome.Native().Kind == world.Exited && r.Outcome.Status == t.Number
	case Signal:
		return r.Outcome.Signal == world.SignalName(t.Number)
	case Stack:
		if t.Number != 0 {
			return r.Outcome.Signal == world.SignalName(t.Number) && t.Stack.Matches(r.Frames)
		}
	case Crash:
		return r.Outcome.Kind == world.Signalled || len(r.Errors) > 0
	case Output:
		return t.Number == 1 && bytes.Contains(r.Stdout, t.Needle) || t.Number == 2 && bytes.Contains(r.Stderr, t.Needle)
	}
	return slices.ContainsFunc(t.Places, func(p Place) bool { return slices.Contains(r.Reached, p.Location()) })
}
