package chopped_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A gambler skips one call in three, unless it might end the program, which only a recovery would show.
type gambler struct {
	random *rand.Rand
	// returned holds the calls that always came back in a plain run.
	returned map[uint64]bool
}

func (g gambler) Skips(_, returnAddress uint64) bool {
	return g.returned[returnAddress] && g.random.IntN(3) == 0
}

func (gambler) Recovered(uint64, int) {}

// Edge implements machine.Observer.
func (g gambler) Edge(_ *machine.Machine, _, to *machine.Unit) bool {
	g.returned[to.IR.Addr()] = true
	return false
}

func runToEnd(t *testing.T, p *guest.Program, config machine.Config, chooser chopped.Chooser) world.Result {
	t.Helper()
	config.Hooks = p.Summaries()
	m := machine.New(p.Checked(config, nil))
	s := p.Start(m, linux.Options{})
	if chooser != nil {
		chopped.Begin(s, chooser)
	}
	for m.Run(s, 1_000_000) != machine.Ended {
		if s.Instructions() > 200_000_000 {
			t.Fatal("the run does not end")
		}
	}
	return p.Result(m, s)
}

// ROUNDS=50 go test -run RealPrograms ./search/internal/chopped asks more.
func TestRealProgramsPrintTheSameWhateverIsSkipped(t *testing.T) {
	rounds, _ := strconv.Atoi(os.Getenv("ROUNDS"))
	commands := []string{"expr ( 12 + 30 ) * 2", "basename -a -s .c /usr/a.c b/c.d", "factor 1001 360", "seq -w 8 11"}
	if rounds > 0 {
		commands = append(commands, "date -u -d @86400 +%A,%F", "numfmt --to=iec 123456", "sort -r /etc/passwd", "sed -n s/o/0/gp /etc/passwd", "od -c -N 100 /etc/passwd", "ls -l /etc/passwd")
	}
	for _, command := range commands {
		words := strings.Fields(command)
		t.Run(words[0], func(t *testing.T) {
			t.Parallel()
			p, err := guest.Load(guest.Config{Program: testbuild.Need(t, words[0]), Words: words[1:], Input: syminput.Options{Env: world.DefaultEnv()}})
			if err != nil {
				t.Fatal(err)
			}
			code, chooser := machine.NewCode(nil), gambler{rand.New(rand.NewPCG(1, 2)), map[uint64]bool{}}
			want := runToEnd(t, p, machine.Config{Code: code, Observer: chooser}, nil)
			for _, slicing := range []chopped.Slicing{chopped.SliceOff, chopped.SliceOn} {
				engine := chopped.New(chopped.Config{Program: p, Slicing: slicing, WatchesOutput: true})
				for _, f := range p.Main().Graph().Functions {
					if f != p.Main().Graph().Main && f.Import == "" {
						engine.Offer(p.Main().Bias + f.Addr)
					}
				}
				for round := range max(rounds, 3) {
					got := runToEnd(t, p, engine.Attach(machine.Config{Code: code}), chooser)
					if !bytes.Equal(got.Stdout, want.Stdout) || got.Outcome.String() != want.Outcome.String() {
						t.Errorf("slicing %s, round %d: %v after\n%q\nwant %v after\n%q", slicing, round, got.Outcome, got.Stdout, want.Outcome, want.Stdout)
					}
				}
				var sum testcase.Summary
				if engine.Count(&sum); sum.Chop.Recoveries == 0 {
					t.Errorf("slicing %s: nothing was recovered: %+v", slicing, sum.Chop)
				}
			}
		})
	}
}
