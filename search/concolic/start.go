package concolic

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/world"
)

func baseInput(program *guest.Program, file string) (in world.Input, err error) {
	if program.Shape().Size() > 0 {
		return in, errors.New("seeds takes concrete arguments: the input is the file at @@, or else standard input")
	}
	in = program.Shape().Input(expr.Witness{})
	if file == "" {
		in.Stdin, in.Streams[0] = nil, world.RegularFile
		return in, nil
	}
	in.Files, err = world.Tree(append(in.Files, world.File{Path: file, Mode: syscall.S_IFREG | 0o644}))
	return in, err
}

// input returns the whole of a run's input.
func (e *Engine) input(data []byte) world.Input {
	in := e.base
	if e.file == "" {
		in.Stdin = data
		return in
	}
	in.Files = slices.Clone(in.Files)
	in.Files[slices.IndexFunc(in.Files, func(f world.File) bool { return f.Path == e.file })].Data = data
	return in
}

// boot returns the process just before it first uses its input, or nil if it never does.
func (e *Engine) boot(ctx context.Context) (start *machine.State) {
	const slice = 100_000
	var edges [][2]*machine.Unit // they count once they are known to lie before the input
	m := machine.New(machine.Config{Code: e.examiner.Code(), Observer: edgeRecorder(func(from, to *machine.Unit) {
		edges = append(edges, [2]*machine.Unit{from, to})
	})})
	s := e.program.StartTapped(m, e.base, &linux.Tap{
		File: e.file,
		BeforeCall: func(m *machine.Machine) {
			start = m.Snapshot()
			for i := 0; i < len(edges) && !e.assists; i++ {
				e.examiner.Covered().Add(edges[i][0], edges[i][1])
			}
			edges = nil
		},
		OnRead: func(m *machine.Machine, addr, offset, size uint64) {
			if input, ok := m.Owner().(*lazyInput); ok {
				input.place(addr, offset, size)
			}
		},
		OnCopy: func(m *machine.Machine, offset uint64, data memory.Bytes) memory.Bytes {
			if input, ok := m.Owner().(*lazyInput); ok {
				return input.symbolic(offset, data)
			}
			return data
		},
	})
	for ctx.Err() == nil {
		stop := m.Run(s, slice)
		if guest.Kernel(s).HasUsedTap() {
			return start
		} else if stop == machine.Ended {
			if end := s.End(); end.Kind == machine.Abandoned || end.Kind == machine.Exhausted {
				e.statistics.addGap(end.Reason, s.SiteOf(s.PC()))
			}
			break
		}
	}
	return nil
}

// refill gives its input to a copy of the state that boot returned.
func refill(m *machine.Machine, s *machine.State, data []byte) *machine.State {
	s = s.Clone()
	m.Enter(s, func() { m.OS().(*linux.Kernel).Refill(data) })
	return s
}
