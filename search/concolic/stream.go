package concolic

import (
	"errors"
	"slices"
	"syscall"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/world"
	blocks "github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/engine"
)

// A stream is the domain of a Seeder: one file, or standard input, of any length.
type stream struct {
	seeder  *Seeder
	program *guest.Program
	options Options
	base    world.Input // with the file empty

	booted   []*machine.State // for each worker, just before the input is first used
	isUnread bool
}

func (d *stream) configure(options Options) (err error) {
	if d.program.Shape().Size() > 0 {
		return errors.New("seeds takes concrete arguments: the input is the file at @@, or else standard input")
	}
	d.options, d.base = options, d.program.Shape().Input(expr.Witness{})
	if options.File == "" {
		d.base.Stdin, d.base.Streams[0] = nil, world.RegularFile
	} else {
		d.base.Files, err = world.Tree(append(d.base.Files, world.File{Path: options.File, Mode: syscall.S_IFREG | 0o644}))
	}
	return errors.Join(err, d.options.complete())
}

// input returns the whole of a run's input.
func (d *stream) input(data []byte) world.Input {
	in := d.base
	if d.options.File == "" {
		in.Stdin = data
		return in
	}
	in.Files = slices.Clone(in.Files)
	in.Files[slices.IndexFunc(in.Files, func(f world.File) bool { return f.Path == d.options.File })].Data = data
	return in
}

// boot runs the program until it first uses its input.
func (d *stream) boot(host *engine.Worker) {
	const slice = 100_000
	var latest *machine.State
	m := machine.New(machine.Config{Code: d.seeder.search.Code})
	s := d.program.StartTapped(m, d.base, &linux.Tap{
		File:       d.options.File,
		BeforeCall: func(m *machine.Machine) { latest = m.Snapshot() },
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
	for ended := false; !ended && !host.IsStopped() && !guest.Kernel(s).HasUsedTap(); {
		ended = m.Run(s, slice) == machine.Ended
		d.isUnread = ended && !guest.Kernel(s).HasUsedTap()
	}
	for i := 0; i < len(d.seeder.workers) && latest != nil; i++ {
		d.booted = append(d.booted, latest.Clone())
	}
	if end := s.End(); d.isUnread && (end.Kind == machine.Abandoned || end.Kind == machine.Exhausted) {
		host.Counters.AddGap(end.Reason, s.SiteOf(s.PC()))
	}
}

func (d *stream) start(w *worker, m *machine.Machine, data []byte) *machine.State {
	if d.seeder.spill.isCrowded() {
		w.search.Queue.Checkpoint()
	}
	if m != w.runner {
		return refill(m, d.booted[w.host.Index].Clone(), data)
	}
	if w.origin == nil {
		w.origin = machine.NewOrigin(d.booted[w.host.Index])
	}
	return refill(m, m.Rewind(w.origin), data)
}

func refill(m *machine.Machine, s *machine.State, data []byte) *machine.State {
	m.Enter(s, func() { m.OS().(*linux.Kernel).Refill(data) })
	return s
}

func (d *stream) budget(*worker) uint64 { return solver.WorkIn(d.options.TimePerInput) }

func (d *stream) publish(w *worker, data []byte, gain int) {
	if d.seeder.write(data); gain > 0 {
		w.finds++
		d.noteBlocks(w, data)
		w.search.Steering.Publish(engine.Find{Witness: expr.NewWitness(data), Instructions: w.ran, Distance: w.nearest, HasEdges: true})
	}
}

// noteBlocks runs a kept input once more, for the report. Doing so on a machine
// of its own leaves out the inputs that are not kept, and costs them nothing.
func (d *stream) noteBlocks(w *worker, data []byte) {
	const slice = 1_000_000
	if w.surveyor == nil {
		w.surveyor = machine.New(machine.Config{Code: w.search.Code, Observer: blocks.Recorder{Set: w.search.Confirmed}})
	}
	s, deadline := refill(w.surveyor, d.booted[w.host.Index].Clone(), data), w.surveyor.Work()+d.budget(w)
	for ended := false; !ended; {
		ended = w.surveyor.Run(s, slice) == machine.Ended || w.surveyor.Work() > deadline || w.host.IsStopped()
	}
}

// isUrgent holds for the first input, whose whole run notes the blocks of start-up.
func (d *stream) isUrgent(w *worker, gain int) bool {
	return gain == w.coverage.edgeCount() || len(w.search.Goals) > 0
}

func (d *stream) examine(w *worker, data []byte, instructions uint64) {
	const costOfChecks = 3
	w.host.Runner.Examine(d.input(data), instructions)
	w.runner.Spend(costOfChecks * instructions)
}

func (d *stream) addGap(w *worker, reason string, site machine.Site) {
	if !w.host.IsStopped() {
		w.host.Counters.AddGap(reason, site)
	}
}

func (d *stream) countPath(w *worker) { w.host.Counters.AddPath() }
