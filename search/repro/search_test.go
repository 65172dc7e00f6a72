package repro

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/cluster/clustertest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// maze has 1024 paths on five bytes, and needs eight to crash.
const maze = `
#include <unistd.h>
int *volatile nowhere;
volatile int count[4];
int main(void) {
	char in[8] = "";
	read(0, in, sizeof in);
	for (int i = 0; i < 5; i++)
		if (in[i] == 'a') count[0]++;
		else if (in[i] == 'b') count[1]++;
		else if (in[i] == 'c') count[2]++;
		else count[3]++;
	return in[5] == 'X' && in[7] == '!' ? *nowhere : 0;
}`

func loadMaze(t *testing.T, path, words string) *guest.Program {
	t.Helper()
	program, err := guest.Load(guest.Config{Program: path, Words: strings.Fields(words)})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// crashOfMaze is what a blind Load would make of a core.
func crashOfMaze(t *testing.T, path, words string) *Crash {
	t.Helper()
	program := loadMaze(t, path, words)
	box := sandboxtest.New(t, program.View())
	frames := runNatively(t, box, withStdin(program.Shape().First(), []byte("abcabX !"))).Frames
	c := &Crash{Program: program, Signal: int(syscall.SIGSEGV), Frames: frames, config: Config{Blind: true, Guest: program.Config()}}
	c.death = death{Text: targetPrefix + "maze", Signal: c.Signal, Frames: frames}
	var err error
	if c.Target, err = c.death.target(program); err != nil {
		t.Fatal(err)
	}
	return c
}

func newSearch(t *testing.T, crash *Crash, options engine.Options) *Search {
	t.Helper()
	if options.Time, options.Jobs, options.Prune = 10*time.Minute, 1, techniques.PruneOff; options.Out == "" {
		options.Out = t.TempDir()
	}
	s, err := New(crash, options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func run(t *testing.T, s *Search) *Result {
	t.Helper()
	result, err := s.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAClusterDoesTheSearches(t *testing.T) {
	t.Parallel()
	path := testbuild.C(t, maze, "-O0", "-w")
	for words, want := range map[string]string{"": engine.Reached, "--sym-stdin 8": engine.Reached, "--sym-stdin 5": engine.Unreachable} {
		t.Run(words, func(t *testing.T) {
			hands := clustertest.New(t, 2, NewHandler(loadMaze(t, path, words), engine.Options{}))
			hands.Repeats = true
			r := run(t, newSearch(t, crashOfMaze(t, path, words), engine.Options{Cluster: hands}))
			if r.Summary.Verdict != want || hands.Submitted() == 0 {
				t.Fatalf("%d tasks: %+v", hands.Submitted(), r.Summary)
			}
			if want == engine.Reached && !r.Found[0].Confirmed() || want == engine.Unreachable && r.Summary.Paths != 1024 {
				t.Errorf("%+v", r)
			}
		})
	}
}

func TestBadTasksAreErrors(t *testing.T) {
	t.Parallel()
	crash := crashOfMaze(t, testbuild.C(t, maze, "-O0", "-w"), "")
	handler, start := NewHandler(crash.Program, engine.Options{}), crash.Program.Shape().First()
	taskOf := func(r recipe, d death) []byte {
		return taskLabel.Pack(task{Recipe: r, Death: d})
	}
	escaping := world.Input{Argv: start.Argv, Files: []world.File{regular("../up", nil)}}
	for _, c := range []struct {
		task []byte
		want string
	}{
		{[]byte("noise"), "no task of repro"},
		{taskOf(recipe{Free: &syminput.Freedom{Stdin: true}}, crash.death), "no input"},
		{taskOf(recipe{Start: &start, Free: &syminput.Freedom{ExtraArguments: -1}}, crash.death), "out of range"},
		{taskOf(recipe{Start: &start, Free: &syminput.Freedom{Stdin: true, StdinSize: 1 << 40}}, crash.death), "out of range"},
		{taskOf(recipe{Start: &escaping, Free: &syminput.Freedom{Stdin: true}}, crash.death), "../up"},
		{taskOf(recipe{}, death{Signal: 11}), "stack is empty"},
		{taskOf(recipe{}, death{Signal: -1}), "no signal"},
		{taskOf(recipe{}, crash.death), "task"},
	} {
		if _, err := handler(t.Context(), c.task); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v, want %q", err, c.want)
		}
	}
}

func TestResuming(t *testing.T) {
	t.Parallel()
	path := testbuild.C(t, maze, "-O0", "-w")
	t.Run("a stage goes on", func(t *testing.T) {
		crash := crashOfMaze(t, path, "--sym-stdin 5")
		whole := run(t, newSearch(t, crash, engine.Options{})).Summary
		part := run(t, newSearch(t, crash, engine.Options{Work: whole.Work / 2}))
		rest := run(t, newSearch(t, crash, engine.Options{Out: part.Dir, Resume: true})).Summary
		if part.Summary.Verdict != engine.Unknown || part.Summary.Paths == 0 || rest.Verdict != engine.Unreachable || rest.Paths != 1024 {
			t.Errorf("%+v, then %+v", part.Summary, rest)
		}
		again := newSearch(t, crash, engine.Options{Out: part.Dir, Resume: true})
		if sum := run(t, again).Summary; again.current.Load() != nil || sum.Verdict != engine.Unreachable || sum.Paths != 1024 {
			t.Errorf("a finished stage was searched: %+v", sum)
		}
	})

	t.Run("a find that was not judged is kept, and its secrets go", func(t *testing.T) {
		crash, out := crashOfMaze(t, path, "--sym-stdin 5"), t.TempDir()
		in := withStdin(crash.Program.Shape().First(), []byte("abcabX !"))
		in.Env = append(in.Env, "TOKEN=secret")
		first := newSearch(t, crash, engine.Options{Out: out})
		first.putOff(in, "earlier")
		first.save()
		first.store.Close()
		first.judge.close()
		if r := run(t, newSearch(t, crash, engine.Options{Out: out, Resume: true})); len(r.Found) != 1 || r.Source != "earlier" {
			t.Fatalf("%+v", r)
		}
		var state savedState
		var j journal
		_, err := checkpoint.In(out).Load(first.identity, &state)
		left, _ := filepath.Glob(filepath.Join(out, "resume/*"))
		if err := errors.Join(err, journalLabel.Unpack(state.Journal, &j)); err != nil || len(j.Unsettled) > 0 || len(left) != 1 || !slices.Equal(j.Frames, crash.Frames) {
			t.Errorf("%v: %q, %+v", err, left, j)
		}
	})
}

// slowDescent overflows its stack on "R". Unless it has 40 arguments, that takes billions of instructions.
const slowDescent = `
#include <stdio.h>
int delay;
void descend(void) { for (volatile int i = 0; i < delay; i++) {} descend(); }
int main(int argc, char **argv) {
	delay = argc == 41 ? 0 : 4000;
	if (getchar() == 'R') descend();
}`

func TestARecursionTooSlowForTheModelIsOffered(t *testing.T) {
	program := loadMaze(t, testbuild.C(t, slowDescent, "-O0", "-w"), "")
	quick := withStdin(program.Shape().First(), []byte("R"))
	quick.Argv = append(quick.Argv, make([]string, 40)...)
	frames := runNatively(t, sandboxtest.New(t, program.View()), quick).Frames
	crash, err := (&death{Text: targetPrefix + "descent", Signal: int(syscall.SIGSEGV), Frames: frames}).target(program)
	if err != nil {
		t.Fatal(err)
	}
	var offered []byte
	search, err := techniques.New(program, engine.Options{Crash: crash, Infers: true, KeepsCommand: true, Jobs: 1, Work: 5_000_000_000,
		Accept: func(in world.Input, _ *world.Result) bool { offered = in.Stdin; return true }})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := search.Run(t.Context()); err != nil || !strings.HasPrefix(string(offered), "R") {
		t.Errorf("it offers %q: %v", offered, err)
	}
}

// byChance always crashes on three bytes or more, and on two in three runs of four.
const byChance = `
#include <stdio.h>
#include <sys/random.h>
int *volatile nowhere;
int main(void) {
	char in[8];
	unsigned char chance;
	getrandom(&chance, 1, 0);
	int size = fread(in, 1, sizeof in, stdin);
	return size > 2 || size == 2 && chance > 63 ? *nowhere : 0;
}`

func TestACrashByChanceIsFlaky(t *testing.T) {
	crash := crashOfMaze(t, testbuild.C(t, byChance, "-O0", "-w"), "--sym-stdin 8")
	j, err := newJudge(crash.Program, crash.Target, engine.Options{}.Native)
	if err != nil {
		t.Fatal(err)
	}
	defer j.close()
	for text, isSure := range map[string]bool{"ab": false, "abc": true} {
		got := j.repeat(t.Context(), withStdin(crash.Program.Shape().First(), []byte(text)), time.Minute, 64, time.Hour)
		if (got.reproduces && !got.isFlaky) != isSure {
			t.Errorf("%q: %+v", text, got)
		}
	}
}
