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
	"github.com/binexec/binexec/posixmodel/memcheck"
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

	// For each worker, just before the input is first used. Only its runner has the screened one.
	booted, screened []*machine.State
	isUnread         bool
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

func (d *stream) boot(host *engine.Worker) {
	config := machine.Config{Code: d.seeder.search.Code}
	plain, end := d.runToInput(host, config)
	if d.isUnread = end != nil; d.isUnread {
		if e := end.End(); e.Kind == machine.Abandoned || e.Kind == machine.Exhausted {
			host.Counters.AddGap(e.Reason, end.SiteOf(end.PC()))
		}
		return
	}
	screened := plain // whose blocks go unchecked
	if d.screens() {
		if latest, end := d.runToInput(host, d.program.Screened(config, func(memcheck.Suspicion) {})); latest != nil && end == nil {
			screened = latest
		}
	}
	for i := 0; i < len(d.seeder.workers) && plain != nil; i++ {
		d.booted, d.screened = append(d.booted, plain.Clone()), append(d.screened, screened.Clone())
	}
}

// runToInput returns the program's state just before it first uses its input, and its end if it never does.
func (d *stream) runToInput(host *engine.Worker, config machine.Config) (latest, end *machine.State) {
	const slice = 100_000
	m := machine.New(config)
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
	for !host.IsStopped() && !guest.Kernel(s).HasUsedTap() {
		if m.Run(s, slice) == machine.Ended && !guest.Kernel(s).HasUsedTap() {
			return latest, s
		}
	}
	return latest, nil
}

func (d *stream) checked(w *worker, config machine.Config) machine.Config {
	if !d.screens() {
		return witnesses{}.checked(w, config)
	}
	return d.program.Screened(config, w.suspicions.note)
}

// screens holds only where errors are sought, since the checks make a run two or three times as slow.
func (d *stream) screens() bool { return d.options.ChecksEveryRun || d.seeder.search.Goals.WantError() }

func (d *stream) start(w *worker, m *machine.Machine, data []byte) *machine.State {
	if d.seeder.spill.isCrowded() {
		w.search.Queue.Checkpoint()
	}
	if m != w.runner {
		return refill(m, d.booted[w.host.Index].Clone(), data)
	}
	if w.origin == nil {
		if d.screens() {
			m.Enter(d.screened[w.host.Index], func() { memcheck.MapScreenedHeap(m.Memory()) })
		}
		w.origin = machine.NewOrigin(d.screened[w.host.Index])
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
	}
	w.search.Steering.Publish(engine.Find{Witness: expr.NewWitness(data), Instructions: w.ran, Distance: w.nearest, HasEdges: gain > 0})
}

// noteBlocks runs a kept input once more, for the report. Doing so on a machine
// of its own leaves out the inputs that are not kept, and costs them nothing.
func (d *stream) noteBlocks(w *worker, data []byte) {
	if w.surveyor == nil {
		w.surveyor = machine.New(machine.Config{Code: w.search.Code, Observer: blocks.Recorder{Set: w.search.Confirmed}})
	}
	d.runPlainly(w, w.surveyor, data)
}

func (d *stream) survives(w *worker, data []byte) bool {
	if w.control == nil {
		w.control = w.host.NewMachine(machine.Config{Code: w.search.Code, Hooks: w.search.Stubs})
	}
	return d.runPlainly(w, w.control, data).Kind == machine.Exited
}

func (d *stream) runPlainly(w *worker, m *machine.Machine, data []byte) machine.End {
	const slice = 1_000_000
	s, deadline := refill(m, d.booted[w.host.Index].Clone(), data), m.Work()+d.budget(w)
	for ended := false; !ended; {
		ended = m.Run(s, slice) == machine.Ended || m.Work() > deadline || w.host.IsStopped()
	}
	return s.End()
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
