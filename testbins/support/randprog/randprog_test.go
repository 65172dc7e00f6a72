package randprog

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestASeedGivesOneProgram(t *testing.T) {
	first, again, other := Source(Generate(5)), Source(Generate(5)), Source(Generate(6))
	if first != again || first == strings.ReplaceAll(other, "p6_", "p5_") {
		t.Errorf("seed 5 gave\n%s\nand\n%s\nand seed 6\n%s", first, again, other)
	}
}

func TestShrinkingKeepsWhatFailsAndStillCompiles(t *testing.T) {
	callsMark := func(p *Program) bool { return strings.Contains(Source(p), "_mark1();") }
	var shrunk []*Program
	for _, p := range Range(0, 40) {
		if !callsMark(p) {
			continue
		}
		small := p.Shrink(callsMark)
		if text := Source(small); strings.Count(text, ") "+p.Prefix()+"mark") != 1 || !callsMark(small) {
			t.Errorf("seed %d shrank to\n%s", p.Seed, text)
		}
		shrunk = append(shrunk, small)
	}
	testbuild.C(t, Source(shrunk...), "-w")
}

func openSandbox(t *testing.T, binary string) *sandbox.Sandbox {
	t.Helper()
	return sandboxtest.Of(t, binary, world.ViewOptions{})
}

func TestBehaviourDependsOnInputBitsAloneAndNotOnTheOptimiser(t *testing.T) {
	programs := Range(0, 40)
	plain := openSandbox(t, testbuild.C(t, Source(programs...), "-w", "-O0"))
	optimised := openSandbox(t, testbuild.C(t, Source(programs...), "-w", "-O2"))
	random := rand.New(rand.NewPCG(1, 0))
	for _, p := range programs {
		run := func(box *sandbox.Sandbox, stdin []byte) world.Result {
			result, err := box.Run(t.Context(), world.Input{Argv: []string{"program", p.Argument()}, Stdin: stdin}, sandbox.Options{})
			if err != nil || result.Outcome.Kind == world.TimedOut || result.Outcome.Status > 3 {
				t.Fatalf("seed %d on %x: %v, %v", p.Seed, stdin, result.Outcome, err)
			}
			return result
		}
		var input, twin [InputSize]byte
		for i := range input {
			input[i] = byte(random.Uint32())
			twin[i] = input[i] ^ ^byte(InputBits)
		}
		if differences := world.Differences(run(plain, input[:]), run(optimised, twin[:])); len(differences) > 0 {
			t.Errorf("seed %d on %x: %q", p.Seed, input, differences)
		}
	}
}
