package concolic

import (
	"flag"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A visit is a backlog that hands over a booted worker, and then ends the search.
type visit struct {
	engine.Backlog
	act func(*engine.Worker)
}

func (v visit) Begin(host *engine.Worker) {
	v.Backlog.Begin(host)
	v.act(host)
}

func withFollower(tb testing.TB, argv []string, act func(*follower)) {
	tb.Helper()
	program, err := guest.Load(guest.Config{Program: argv[0], Words: argv[1:]})
	if err != nil {
		tb.Fatal(err)
	}
	seeder, err := NewSeeder(program, Options{File: "input"})
	if err != nil {
		tb.Fatal(err)
	}
	search, err := engine.New(program, engine.Options{Jobs: 1, Out: filepath.Join(tb.TempDir(), "out")}, []engine.Maker{func(s *engine.Search) (*engine.Part, error) {
		part, err := seeder.Join(s)
		part.Backlog = visit{part.Backlog, func(host *engine.Worker) {
			for _, module := range program.Modules() {
				if !module.IsRuntime {
					module.Graph() // or its recovery would go on meanwhile
				}
			}
			act(seeder.workerOn(host).follower)
			s.Queue.Stop(nil)
		}}
		return part, err
	}})
	if err == nil {
		_, err = search.Run(tb.Context())
	}
	if err != nil {
		tb.Fatal(err)
	}
}

func TestAReadFromATableSeesItsPresentContent(t *testing.T) {
	withFollower(t, []string{testbuild.File(t, "testdata/table.c", "-O1", "-w"), "input"}, func(f *follower) {
		for _, input := range []string{"xxx", "yyy"} {
			path, found := f.follow([]byte(input)), ""
			for i, c := range path.choices {
				for value := range 256 {
					if f.Evaluator().Eval(c.Cond, path.witness.With(uint32(i), byte(value))) == 0 {
						found += string(rune(value))
					}
				}
			}
			if found != "aab" {
				t.Errorf("the choices of %q go the other way for %q", input, found)
			}
		}
	})
}

// BenchmarkFollow is for bench/peers. Its arguments are a directory of inputs, and a command that reads the file "input".
// Each input is followed once, and the first is not counted, since it has the code lifted.
func BenchmarkFollow(b *testing.B) {
	if flag.NArg() < 2 {
		b.Skip("needs a directory and a command")
	}
	debug.SetGCPercent(400) // as the command does
	names, _ := filepath.Glob(filepath.Join(flag.Arg(0), "*"))
	withFollower(b, flag.Args()[1:], func(f *follower) {
		var began, ended syscall.Rusage
		var instructions, choices float64
		for i, name := range names {
			data, err := os.ReadFile(name)
			if err != nil {
				b.Fatal(err)
			}
			if t := f.follow(data); i == 0 {
				_ = syscall.Getrusage(syscall.RUSAGE_SELF, &began)
			} else {
				instructions, choices = instructions+float64(t.instructions), choices+float64(len(t.choices))
			}
		}
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &ended)
		b.ReportMetric(float64(ended.Utime.Nano()+ended.Stime.Nano()-began.Utime.Nano()-began.Stime.Nano()), "ns/op")
		b.ReportMetric(instructions, "instructions")
		b.ReportMetric(choices, "choices")
	})
}
