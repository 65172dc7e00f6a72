package syminput

import (
	"errors"
	"slices"
	"syscall"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/posixmodel/world"
)

// Nearest returns the witness of an input if the shape holds it, and else that of one much like it.
func (s *Shape) Nearest(in world.Input) (w expr.Witness, fits bool) {
	like := s.StartingFrom(in)
	like.preferForms(in.Files)
	like.preferFailures(in.Failures)
	if s.stdinIsTyped.present && in.Streams[0] == world.Terminal {
		like.first.set(s.stdinIsTyped.id, 1)
	}
	if kind := slices.Index(stdoutKinds(), in.Streams[1]); s.stdoutKind.present && kind >= 0 {
		like.first.set(s.stdoutKind.id, byte(kind))
	}
	w = like.firstWitness()
	return w, s.Input(w).IsSame(in)
}

func (s *Shape) preferForms(files []world.File) {
	for _, f := range s.files {
		at := slices.IndexFunc(files, func(given world.File) bool { return given.Path == f.path })
		if at < 0 {
			continue
		}
		given := files[at]
		form := slices.IndexFunc(f.forms, func(form world.Form) bool {
			return form.Type == given.Type() && (form.Type != syscall.S_IFLNK || form.Link == string(given.Data))
		})
		if form < 0 {
			continue
		}
		s.first.set(f.form, byte(form))
		for i := range uint32(len(plainMode)) {
			s.first.set(f.form+uint32(len(plainMode))-i, byte(given.Permissions()>>(3*i)&7))
		}
	}
}

func (s *Shape) preferFailures(failures []world.Failure) {
	for i, f := range failures[:min(len(failures), s.maxFailures)] {
		slot := s.failureSlots + uint32(i*slotSize)
		call := slices.IndexFunc(world.FallibleCalls(), func(call world.FallibleCall) bool { return call.Name == f.Call })
		s.first.set(slot, byte(noFailure+1+call))
		s.first.set(slot+1, byte(f.Index))
	}
}

// WithRaw returns the first input with data, of any length, as its standard input or its one symbolic file.
// A symbolic socket comes before either. Where both are symbolic, the file takes the data if an argument names it.
func (s *Shape) WithRaw(data []byte) (world.Input, error) {
	in := s.First()
	var symbolic []int
	for i, f := range s.files {
		if len(f.text.holes) > 0 {
			symbolic = append(symbolic, i)
		}
	}
	hasStdin := len(s.stdin.holes) > 0
	switch {
	case len(s.socket.holes) > 0:
		in.Socket = data[:min(len(data), world.MaxSocket)]
	case len(symbolic) == 1 && (!hasStdin || slices.Contains(s.FixedArguments(), s.files[symbolic[0]].path)):
		in.Files[symbolic[0]].Data = data
	case hasStdin:
		in.Stdin = data
	default:
		return in, errors.New("a raw input needs --sym-stdin, or exactly one symbolic file, to take it")
	}
	return in, nil
}
