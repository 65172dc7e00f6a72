package techniques

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/strategy"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestThePapersFiguresShowItsResults(t *testing.T) {
	for _, figure := range []struct {
		source, target, input string
		better, worse         string
	}{
		{"arguments.c", "overflow", "--sym-args 0 10 1 --sym-stdin 256", "sdse", "random-path"},
		{"callee.c", "failure", "--sym-stdin 8", "ccbse(random-path)", "sdse"},
		{"callee.c", "failure", "--sym-stdin 8", "ccbse(sdse)", "sdse"},
		{"context.c", "failure", "--sym-stdin 8", "mix-ccbse(random-path)", "ccbse(random-path)"},
		{"context.c", "failure", "--sym-stdin 8", "mix-ccbse(klee)", "ccbse(random-path)"},
	} {
		t.Run(figure.source+" "+figure.better, func(t *testing.T) {
			t.Parallel()
			p := load(t, testbuild.File(t, "../../testbins/directed/"+figure.source, "-O0"), strings.Fields(figure.input)...)
			options := engine.Options{Targets: []string{figure.target}, Strategy: figure.better, Jobs: 1, Seed: 1, Work: 2_000_000_000}
			better := run(t, p, options).Summary
			options.Strategy, options.Work = figure.worse, 2*better.Work
			if worse := run(t, p, options).Summary; better.Verdict != engine.Reached || worse.Verdict == engine.Reached {
				t.Errorf("%s: %s in %d work; %s: %s in %d", figure.better, better.Verdict, better.Work, figure.worse, worse.Verdict, worse.Work)
			}
		})
	}
}

// randomProgram returns functions that call later ones with pointers and numbers, and some that are targets.
func randomProgram(random *rand.Rand) (source string, targets []string) {
	const functions = 5
	var text strings.Builder
	text.WriteString("#include <unistd.h>\nunsigned char in[3]; int mode; volatile int sink;\n")
	operand := func() string {
		return []string{"p[0]", "p[1]", "n", "mode", "(n & 3)", "in[2]"}[random.IntN(6)]
	}
	for f := functions - 1; f >= 0; f-- {
		targets = append(targets, fmt.Sprint("target", f))
		fmt.Fprintf(&text, "__attribute__((noinline)) void target%d(void) { sink = %[1]d; }\n", f)
		fmt.Fprintf(&text, "__attribute__((noinline)) void f%d(unsigned char *p, int n) {\n", f)
		actions := []string{fmt.Sprintf("target%d();", f), "mode += " + operand() + " & 1;", "return;"}
		for callee := f + 1; callee < min(functions, f+3); callee++ {
			actions = append(actions, fmt.Sprintf("f%d(in + %d, %s + %d);", callee, random.IntN(2), operand(), random.IntN(3)))
		}
		random.Shuffle(len(actions), func(i, j int) { actions[i], actions[j] = actions[j], actions[i] })
		for _, action := range actions {
			fmt.Fprintf(&text, "  if (%s %s %d) %s\n", operand(), []string{"==", "!=", "!=", ">", "<"}[random.IntN(5)], random.IntN(5), action)
		}
		text.WriteString("}\n")
	}
	text.WriteString("int main(void) { read(0, in, 3); f0(in, in[2]); }\n")
	return text.String(), targets
}

func TestDirectedStrategiesReachExactlyWhatExhaustiveSearchDoes(t *testing.T) {
	strategies := []string{
		"auto", "klee", "sage", "sdse", "intra-sdse", "ccbse(random-path)", "ccbse(sdse)", "ccbse(intra-sdse+dfs)",
		"mix-ccbse(klee)", "mix-ccbse(sage)", "bfs+ccbse(auto)",
	}
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			source, targets := randomProgram(rand.New(rand.NewPCG(seed, 3)))
			p := load(t, testbuild.C(t, source, "-w", fmt.Sprint("-O", seed%3)), "--sym-stdin", "3")
			want := run(t, p, engine.Options{Targets: targets, Strategy: "dfs", Jobs: 1})
			for i, name := range strategies {
				got := run(t, p, engine.Options{Targets: targets, Strategy: name, Jobs: 1 + i%2})
				if !slices.Equal(got.Missed, want.Missed) || got.Summary.Verdict != want.Summary.Verdict {
					t.Errorf("%s: %s, missing %v; want %s, missing %v, in\n%s",
						name, got.Summary.Verdict, got.Missed, want.Summary.Verdict, want.Missed, source)
				}
			}
		})
	}
}

func TestWorkersRunEveryStrategyInsideABackwardSearch(t *testing.T) {
	p := load(t, testbuild.C(t, `
#include <unistd.h>
volatile int sink;
void target(void) { sink = 1; }
void check(char *p) { if (p[0] == 'a' && p[1] == 'b') target(); }
int main(void) { char in[2]; read(0, in, 2); check(in); }`, "-O0", "-w"), "--sym-stdin", "2")
	for _, inner := range strategy.Names() {
		if strings.Contains(inner, "ccbse") {
			continue
		}
		for _, form := range []string{"ccbse(%s)", "mix-ccbse(%s)"} {
			name := fmt.Sprintf(form, inner)
			result := run(t, p, engine.Options{Targets: []string{"target"}, Strategy: name, Jobs: 2})
			if len(result.Found) == 0 || string(result.Found[0].Case.Input.Stdin) != "ab" {
				t.Errorf("%s: %+v", name, result.Summary)
			}
		}
	}
}

// Forward search drowns in the 2^24 ways through the loop; the path through the callee is found backwards.
const haystack = `
#include <unistd.h>
struct item { struct item *next; unsigned char *name; };
volatile int sink;
__attribute__((noinline)) void needle(void) { sink = -1; }
void inspect(struct item *list) {
	if (!list || !list->next) return;
	unsigned char *name = list->next->name;
	for (int i = 0; i < 12; i++)
		if (name[i] != 'k' + i) return;
	needle();
}
int main(void) {
	unsigned char in[36];
	read(0, in, sizeof in);
	struct item second = {0, in + 24}, first = {&second, in};
	for (int i = 0; i < 24; i++)
		if (in[i] & 1) sink++;
	inspect(&first);
}`

func TestBackwardWorkersInventLinkedObjects(t *testing.T) {
	p := load(t, testbuild.C(t, haystack, "-O0", "-w"), "--sym-stdin", "36")
	options := engine.Options{Targets: []string{"needle"}, Strategy: "ccbse(sage)", Jobs: 3, Work: 20_000_000}
	if result := run(t, p, options); len(result.Found) == 0 || string(result.Found[0].Case.Input.Stdin[24:]) != "klmnopqrstuv" {
		t.Errorf("%+v", result.Summary)
	}
	options.Strategy, options.Jobs = "bfs", 1
	if result := run(t, p, options); result.Summary.Verdict != engine.Unknown {
		t.Errorf("the program is too easy: %+v", result.Summary)
	}
}
