package ktest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/posixmodel/world"
)

var le = binary.LittleEndian

// The size of x86-64's struct stat, and where its mode is.
const statSize, modeOffset = 144, 24

// Input returns the run that a test stands for, in the default environment.
func (t *Test) Input() (world.Input, error) {
	in, own, err := t.expand()
	if err == nil && len(own) > 0 {
		err = fmt.Errorf("has the object %+q, which is no argument, file or stream; a binary has no way to take it", own[0].Name)
	}
	return in, err
}

// Raw returns the one input that a fuzzer would take from a test file: standard input or the file A,
// or else the one object that a harness made symbolic.
func Raw(data []byte, prefersFile bool) ([]byte, error) {
	t, err := Parse(data)
	if err != nil {
		return nil, err
	}
	in, own, err := t.expand()
	file := slices.IndexFunc(in.Files, func(f world.File) bool { return f.Type() == syscall.S_IFREG })
	switch {
	case err != nil:
		return nil, err
	case file >= 0 && (prefersFile || len(in.Stdin) == 0):
		return in.Files[file].Data, nil
	case len(in.Stdin) > 0:
		return in.Stdin, nil
	case len(own) == 1:
		return own[0].Data, nil
	}
	return nil, errors.New("has neither standard input, nor a file, nor just one object")
}

// objects are those of a test that have yet to be used.
type objects []Object

// take removes the first object of a name. Before KLEE 3.0, names had dashes.
func (o *objects) take(name string) (data []byte, found bool) {
	i := slices.IndexFunc(*o, func(object Object) bool { return strings.ReplaceAll(object.Name, "-", "_") == name })
	if i < 0 {
		return nil, false
	}
	data = (*o)[i].Data
	*o = slices.Delete(*o, i, i+1)
	return data, true
}

// takeMode removes the struct stat of a file or stream.
func (o *objects) takeMode(owner string) (uint32, error) {
	const i386Size, i386Offset = 96, 16
	switch stat, found := o.take(owner + "_stat"); {
	case !found:
		return syscall.S_IFREG | 0o644, nil
	case len(stat) == statSize:
		return le.Uint32(stat[modeOffset:]), nil
	case len(stat) == i386Size:
		return le.Uint32(stat[i386Offset:]), nil
	default:
		return 0, fmt.Errorf("has a %s_stat of %d bytes, which is not that of x86 Linux", owner, len(stat))
	}
}

// expand also returns the objects that the program made for itself.
func (t *Test) expand() (in world.Input, own objects, err error) {
	if len(t.Words) == 0 {
		return in, nil, errors.New("has no command line")
	}
	l, err := parseLayout(t.Words[1:])
	if err != nil {
		return in, nil, err
	}
	in, own = world.Input{Argv: t.Words[:1:1], Env: world.DefaultEnv(), Streams: world.DefaultStreams()}, slices.Clone(t.Objects)
	for _, step := range []func(layout, *world.Input) error{own.takeArguments, own.takeFiles, own.takeStreams, own.takeFailures} {
		if err := step(l, &in); err != nil {
			return in, nil, err
		}
	}
	own.take("model_version")
	return in, own, nil
}

// takeArguments goes by order, as KLEE's replayer does: old versions number arguments past nine with punctuation.
func (o *objects) takeArguments(l layout, in *world.Input) error {
	next := func(what string, size int) (data []byte, err error) {
		if len(*o) == 0 || len((*o)[0].Data) != size {
			return nil, fmt.Errorf("lacks the %d bytes of %s that its command line calls for", size, what)
		}
		data, *o = (*o)[0].Data, (*o)[1:]
		return data, nil
	}
	for _, g := range l.groups {
		if g.isFixed {
			in.Argv = append(in.Argv, g.text)
			continue
		}
		count := g.least
		if g.least != g.most {
			data, err := next("n_args", 4)
			if err != nil {
				return err
			}
			if count = int(le.Uint32(data)); count < g.least || count > g.most {
				return fmt.Errorf("has %d arguments where its command line allows %d to %d", count, g.least, g.most)
			}
		}
		for range count {
			data, err := next("an argument", g.size+1)
			if err != nil {
				return err
			}
			text, _, _ := bytes.Cut(data[:g.size], []byte{0})
			in.Argv = append(in.Argv, string(text))
		}
	}
	if slices.ContainsFunc(in.Argv, func(word string) bool { return strings.Contains(word, "\x00") }) {
		return errors.New("has a NUL byte in its command line")
	}
	return nil
}

// takeFiles makes a link as KLEE's replayer does. A device, which no guest can have, becomes a regular file.
func (o *objects) takeFiles(l layout, in *world.Input) error {
	for i := range l.files {
		name := fileName(i)
		data, found := o.take(name + "_data")
		if !found {
			return fmt.Errorf("lacks the file %s that its command line calls for", name)
		}
		mode, err := o.takeMode(name + "_data")
		if err != nil {
			return err
		}
		f := world.File{Path: name, Mode: syscall.S_IFREG | mode&0o7777, Data: data}
		switch kind := mode & syscall.S_IFMT; kind {
		case syscall.S_IFDIR, syscall.S_IFIFO:
			f.Mode, f.Data = kind|f.Permissions(), nil
		case syscall.S_IFLNK:
			f.Path += ".lnk"
			in.Files = append(in.Files, world.File{Path: name, Mode: kind | 0o777, Data: []byte(f.Path)})
		}
		in.Files = append(in.Files, f)
	}
	return nil
}

// takeStreams does not ask for --sym-stdin, since --sym-files implied it at first.
func (o *objects) takeStreams(l layout, in *world.Input) error {
	for fd, name := range []string{"stdin", "stdout"} {
		data, found := o.take(name)
		if !found && (fd == 0 && l.stdinSize > 0 || fd == 1 && l.hasStdout) {
			return fmt.Errorf("lacks the %s that its command line calls for", name)
		} else if !found {
			continue
		}
		mode, err := o.takeMode(name)
		if err != nil {
			return err
		}
		if fd == 0 {
			in.Stdin = data
		}
		switch kind := mode & syscall.S_IFMT; {
		case kind == syscall.S_IFCHR && len(data) <= world.TerminalSize:
			in.Streams[fd] = world.Terminal
		case (kind == syscall.S_IFIFO || kind == 0 && fd == 0) && len(data) <= world.PipeSize:
			in.Streams[fd] = world.Pipe
		default:
			in.Streams[fd] = world.RegularFile
		}
	}
	return nil
}

// takeFailures reads the counters that say which call of each kind fails, counting from 1.
func (o *objects) takeFailures(l layout, in *world.Input) error {
	for _, name := range fallibleCalls() {
		data, found := o.take(name + "_fail")
		if found && len(data) != 4 {
			return fmt.Errorf("has a %s_fail of %d bytes, not 4", name, len(data))
		}
		if !found || int32(le.Uint32(data)) < 1 || len(in.Failures) == l.failures {
			continue
		}
		calls := world.FallibleCalls()
		call := calls[slices.IndexFunc(calls, func(c world.FallibleCall) bool { return c.Name == name })]
		in.Failures = append(in.Failures, world.Failure{Call: name, Index: int(le.Uint32(data)) - 1, Errno: call.Errno})
	}
	return nil
}
