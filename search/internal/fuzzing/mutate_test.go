package fuzzing

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const withOptions = `
#include <getopt.h>
#include <stdio.h>
int main(int argc, char **argv) {
	static const struct option table[] = {{"verbose", 0, 0, 'v'}, {"version", 0, 0, 1}, {"width", 1, 0, 'w'}, {0}};
	while (getopt_long(argc, argv, "+vw:", table, 0) != -1) puts("keyword");
}`

// learnt returns a corpus that has seen one run of the program, and holds its input.
func learnt(t *testing.T, charset string, words ...string) (*Corpus, *machine.Machine, *machine.State) {
	t.Helper()
	program, err := guest.Load(guest.Config{
		Program: testbuild.C(t, withOptions), Words: words, Input: syminput.Options{Env: world.DefaultEnv(), Charset: charset},
	})
	if err != nil {
		t.Fatal(err)
	}
	c, hooks := NewCorpus(program), map[machine.Site][]machine.Hook{}
	for site, hook := range c.Hooks(program) {
		hooks[site] = []machine.Hook{hook}
	}
	m := machine.New(machine.Config{Code: machine.NewCode(nil), Hooks: hooks})
	initial := program.Start(m, linux.Options{})
	for s := initial.Clone(); s.End().Kind == 0; {
		m.Run(s, 1_000_000)
	}
	c.Add(initial.Witness(), 0, 0)
	return c, m, initial
}

func TestOptionsAndWordsAreLearnt(t *testing.T) {
	c, _, _ := learnt(t, "", "--sym-arg", "4")
	want := []option{{"-v", false}, {"-w", true}, {"--verb", false}, {"--vers", false}, {"--w", true}}
	if !slices.Equal(c.options, want) {
		t.Errorf("options %v, want %v", c.options, want)
	}
	if _, ok := c.wordIndex["keyword"]; !ok {
		t.Errorf("words %q lack the program's keyword", c.words)
	}
}

func TestMutantsStayInTheShape(t *testing.T) {
	for _, shape := range []string{
		"--sym-args 0 1 10 --sym-args 0 2 2 --sym-files 2 8 --sym-stdin 8 --sym-stdout --max-fail 1",
		"-v --sym-arg a??b --sym-args 1 3 3 --sym-stdin unbounded:20",
		"--sym-stdin 5",
		"--sym-arg 0",
	} {
		c, m, initial := learnt(t, "[-a-z0-9=]", strings.Fields(shape)...)
		random, inputs := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
		for range 3000 {
			mutant := c.Mutant(random)
			if mutant.Probe != nil { // a parent, unchanged
				mutant = c.Mutant(random)
			}
			in := c.shape.Input(mutant.Witness)
			if !m.Admits(initial, mutant.Witness) {
				t.Fatalf("%s: %+v is outside the shape", shape, in)
			}
			if again := c.shape.Input(c.shape.Draft(mutant.Witness).Fit(random)); !reflect.DeepEqual(again.Stdin, in.Stdin) {
				t.Fatalf("%s: %+v came back as %+v", shape, in, again)
			}
			inputs[strings.Join(in.Argv, " ")+string(in.Stdin)] = true
			c.Add(mutant.Witness, 0, 0)
		}
		if c.shape.Size() > 0 && len(inputs) < 1000 {
			t.Errorf("%s: only %d different inputs", shape, len(inputs))
		}
	}
}

func TestAComparedWordTakesTheInputsPlace(t *testing.T) {
	const source = `
		#include <string.h>
		int main(int argc, char **argv) { return strncasecmp(argv[1] + 1, "keyword", 2); }`
	program, err := guest.Load(guest.Config{
		Program: testbuild.C(t, source, "-fno-builtin"), Words: []string{"--sym-arg", "12"}, Input: syminput.Options{Env: world.DefaultEnv()},
	})
	if err != nil {
		t.Fatal(err)
	}
	c, random := NewCorpus(program), rand.New(rand.NewPCG(1, 2))
	var first Mutant
	hooks := map[machine.Site][]machine.Hook{}
	for site, limited := range program.Comparisons() {
		hooks[site] = []machine.Hook{func(m *machine.Machine) { first.Probe.Note(m, limited) }}
	}
	m := machine.New(machine.Config{Code: machine.NewCode(nil), Hooks: hooks})
	s := program.Start(m, linux.Options{})
	d := c.shape.Draft(s.Witness())
	d.Arguments[0] = []byte("<xy>")
	c.Add(d.Fit(random), 0, 0)
	first = c.Mutant(random)
	m.Run(s.Concrete(first.Witness), 10_000_000)
	c.Learn(first.Probe, random)

	var queued []string
	for _, mutant := range c.queue {
		queued = append(queued, c.shape.Input(mutant.Witness).Argv[1])
	}
	if !slices.Contains(queued, "<keyword>") || !slices.Contains(queued, "<x") {
		t.Errorf("queued %q; want the word in its place, and the input cut short", queued)
	}
}
