package redundant

import (
	"fmt"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// Eight paths come to the fork in meet, with four values of key. Only the statement that is filled in can make them matter.
const meeting = `
#include <string.h>
#include <unistd.h>
unsigned char in[4];
volatile int noise;
int key, other, table[4];
char text[4] = "aaa";
__attribute__((noipa)) void target(void) { noise++; }
__attribute__((noipa)) void meet(void) { if (in[3]) noise++; }
__attribute__((noipa)) int twice(int n) { return 2 * n; }
int main(void) {
	read(0, in, 4);
	if (in[0]) { noise++; key |= 1; }
	if (in[1]) { noise++; key |= 2; }
	if (in[2]) noise++;
	meet();
	%s
}`

type coverer struct{ *coverage.Set }

func (c coverer) Edge(_ *machine.Machine, from, to *machine.Unit) bool {
	c.Add(from, to)
	return false
}

// countNovel explores a program, learns from every path, and counts the states in meet that are not likely redundant.
func countNovel(t *testing.T, binary string) (novel int) {
	t.Helper()
	p, err := guest.Load(guest.Config{Program: binary, Words: []string{"--sym-stdin", "4"}, Input: syminput.Options{Env: world.DefaultEnv()}})
	if err != nil {
		t.Fatal(err)
	}
	covered := coverage.NewSet(p)
	table := newGuessTable(p, covered)
	m := machine.New(machine.Config{Code: machine.NewCode(nil), Hooks: p.Summaries(), Observer: coverer{covered}})
	meet := p.Main().Bias + p.Main().Debug.Functions("meet")[0]

	var base *machine.State
	var inMeet, ended []*machine.State
	for waiting := []*machine.State{p.Start(m, linux.Options{})}; len(waiting) > 0; waiting = waiting[1:] {
		for s := waiting[0]; s.End().Kind == 0; {
			before := s.Clone()
			if m.Run(s, 1000) == machine.Ended {
				ended = append(ended, s)
			}
			for _, fork := range m.Forks() {
				if waiting = append(waiting, fork); base == nil {
					base = before
				}
				if fork.CallStack().Callee == meet {
					inMeet = append(inMeet, fork.Clone())
				}
			}
		}
	}
	if len(inMeet) != 8 {
		t.Fatalf("%d states forked in meet", len(inMeet))
	}
	if isLikelyRedundant, _ := table.meet(m, inMeet[0]); isLikelyRedundant {
		t.Error("a state was likely redundant before anything was learnt")
	}
	for _, s := range ended {
		table.learn(m, base.Concrete(s.Witness()), new(machine.Trace))
	}
	for _, s := range inMeet {
		if isLikelyRedundant, _ := table.meet(m, s); !isLikelyRedundant {
			novel++
		}
	}
	return novel
}

func TestStatesDifferOnlyInWhatBearsOnUncoveredCode(t *testing.T) {
	for name, example := range map[string]struct {
		statement string
		novel     int
	}{
		"unused":      {"if (other) target();", 1},
		"covered":     {"if (key == 2) target();", 1},
		"overwritten": {"key = twice(other); if (key == 9) target();", 1},
		"data":        {"if (twice(key) == 9) target();", 4},
		"control":     {"if (key == 2) { noise++; if (other) target(); }", 4},
		"address":     {"if (table[key]) target();", 4},
		"libc":        {`text[1] += key; if (strlen(text) == 1) target();`, 4},
	} {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(name+level, func(t *testing.T) {
				t.Parallel()
				source := fmt.Sprintf(meeting, example.statement)
				if got := countNovel(t, testbuild.C(t, source, level, "-w")); got != example.novel {
					t.Errorf("%d states were new, want %d", got, example.novel)
				}
			})
		}
	}
}
