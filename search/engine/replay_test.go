package engine

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestARunThatKeepsSleepingIsCutShort(t *testing.T) {
	const source = `
		#include <unistd.h>
		int main(void) {
			char polls;
			read(0, &polls, 1);
			do {
				for (volatile int i = 0; i < 2000; i++) {}
				sleep(60);
			} while (polls);
		}`
	p := load(t, testbuild.C(t, source, "-w"), "--sym-stdin", "1")
	s, err := New(p, Options{Out: filepath.Join(t.TempDir(), "out"), Native: NativeOff}, []Maker{Forward})
	if err != nil {
		t.Fatal(err)
	}
	for polls := range byte(2) {
		run := newReplayer(t.Context(), s, func() uint64 { return 0 }).run(p.Shape().Input(expr.NewWitness([]byte{polls})), 0)
		if run.cut != (polls == 1) || run.result.Waited > 10*time.Hour {
			t.Errorf("polls: %d; cut: %v, after %v", polls, run.cut, run.result.Waited)
		}
	}
}
