package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
)

// NameSubject puts into the summary what was searched, and by which command.
func (r *Result) NameSubject(program *guest.Program, command []string) {
	s := &r.Summary
	s.SetCommand(command)
	s.Waiting, s.Interrupted, s.Program, s.Libraries = r.Waiting, r.Interrupted, nil, nil
	s.Checks = new(testcase.Checks)
	s.Checks.Checked, s.Checks.Sampled, s.Checks.Unchecked = program.Checks()
	for _, m := range program.Modules() {
		if m == program.Main() {
			s.Program = programFile(program)
		} else if path, _ := program.View().HostPath(m.Path); !m.IsRuntime {
			s.Libraries = append(s.Libraries, *binaryOf(m, path, m.File.Data))
		}
	}
}

// HostPath returns the absolute path of the program that the user named, or the name if that is gone.
func HostPath(program *guest.Program) string {
	path, err := world.FindProgram(program.Name())
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return program.Name()
	}
	return path
}

// programFile describes the user's file, not the copy of it that calls a fuzz target.
func programFile(program *guest.Program) *testcase.Binary {
	path := HostPath(program)
	data := program.Main().File.Data
	if program.Entry() != "" {
		data, _ = os.ReadFile(path) // if it is gone, the report finds that it has changed
	}
	return binaryOf(program.Main(), path, data)
}

func binaryOf(m *guest.Module, path string, data []byte) *testcase.Binary {
	sum := sha256.Sum256(data)
	return &testcase.Binary{Name: m.Name, Path: testcase.Text(path), SHA256: hex.EncodeToString(sum[:]), BuildID: hex.EncodeToString(m.File.BuildID)}
}

// TargetOf returns a summary's entry for a target, with the code that a search heads for. found may be nil.
func TargetOf(t *target.Target, sites []target.Place, found *Finding) testcase.Target {
	const mostPlaces = 16
	entry := testcase.Target{Target: t.Text, Reached: found != nil, Fault: t.Fault, Unchecked: t.Unchecked}
	for _, p := range sites[:min(len(sites), mostPlaces)] {
		entry.Places = append(entry.Places, p.Module.Describe(p.Addr))
	}
	if found != nil && found.Dir != "" {
		entry.Case = filepath.Base(found.Dir)
	}
	return entry
}

// reportGoals sorts the goals into those found and those missed.
func (p *reporter) reportGoals(r *Result) {
	for _, g := range p.search.Goals {
		_, found := g.answer()
		if found != nil {
			r.Found = append(r.Found, found)
		} else if r.Missed = append(r.Missed, g.Text); g.arrival.finding != nil {
			r.Arrivals = append(r.Arrivals, g.arrival.finding)
		}
		entry := TargetOf(g.Target, g.Sites, found)
		entry.WithoutFault = found != nil && !g.met.Load()
		r.Summary.Targets = append(r.Summary.Targets, entry)
	}
}

// writeWays stores what each target's case runs until it is there, and notes the calls that are then open.
// The search is over, so a case that is too long to be run again at once goes without.
func (p *reporter) writeWays(targets []testcase.Target) (err error) {
	s := p.search
	const allowedTime = 200 * time.Millisecond
	deadline := time.Now().Add(allowedTime)
	for i, g := range s.Goals {
		if targets[i].Case == "" {
			continue
		}
		if way, stack := p.retrace(g, deadline); way != nil {
			targets[i].Frames = s.Program.StackFrames(stack)
			for _, site := range stack {
				targets[i].Stack = append(targets[i].Stack, s.Program.Describe(site))
			}
			err = errors.Join(err, s.cases.out.WriteFile(testcase.WayFile(i), way.Report().Drcov()))
		}
	}
	return err
}

// retrace runs a goal's case up to the goal. It returns nil if the deadline comes first.
func (p *reporter) retrace(g *Goal, deadline time.Time) (way *coverage.Set, stack []machine.Site) {
	s := p.search
	const slice, leastInstructions = 1_000_000, 5_000_000 // a short case has its way even on a busy host
	hooks := maps.Clone(s.Stubs)
	t, found := g.answer()
	Prepend(hooks, target.Sites(t.Places), inFirstProcess(func(m *machine.Machine) {
		if isAtPlace(t, m) {
			m.Pause()
		}
	}))
	way = coverage.NewSet(s.Program)
	m := machine.New(machine.Config{Code: s.Code, Hooks: hooks, Observer: coverage.Recorder{Set: way}})
	state := s.Program.StartOn(m, found.Case.Input)
	for state.Instructions() < leastInstructions || time.Now().Before(deadline) {
		switch m.Run(state, slice) {
		case machine.Paused:
			return way, guest.CallSites(state)
		case machine.Ended:
			return way, nil
		}
	}
	return nil, nil
}
