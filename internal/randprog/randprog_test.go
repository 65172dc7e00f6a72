package randprog

import (
	"strings"
	"testing"

	"github.com/binexec/binexec/internal/testbuild"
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
