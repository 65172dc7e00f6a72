package techniques

import (
	"path/filepath"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A baseMeter notes how far into the program concrete runs start.
type baseMeter struct {
	witness      expr.Witness
	instructions uint64
}

func (b *baseMeter) Next(w *engine.Worker) engine.Task {
	if b.instructions > 0 {
		return nil
	}
	return func() engine.Yield {
		b.instructions = 1 + w.Runner.Base(b.witness).Instructions()
		return engine.Yield{}
	}
}

func TestConcreteRunsSkipAStartThatReadsTheClock(t *testing.T) {
	const turns = 4_000_000
	p := load(t, testbuild.C(t, `
		#include <time.h>
		#include <unistd.h>
		int main(void) {
			char in = 0;
			time(0);
			for (volatile int i = 0; i < 4000000; i++);
			read(0, &in, 1);
			if (in == 'x') write(1, &in, 1);
		}`, "-O0", "-w"), "--sym-stdin", "1")
	meter := baseMeter{witness: expr.NewWitness([]byte("a"))}
	join := func(*engine.Search) (*engine.Part, error) { return &engine.Part{Generator: &meter}, nil }
	options := engine.Options{Strategy: "dfs", Jobs: 1, Out: filepath.Join(t.TempDir(), "out"), Native: engine.NativeOff}
	if finish(t.Context(), t, prepare(t, p, options, engine.Forward, join)); meter.instructions < turns {
		t.Errorf("they start after %d instructions", meter.instructions)
	}
}
