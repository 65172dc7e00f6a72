package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

// The counter keeps the loop from being proved a hang, so it runs as compiled code for as long as it is let.
const endless = `#include <unistd.h>
int main(void) {
	char in;
	read(0, &in, 1);
	for (volatile unsigned long turns = 1; turns; turns++) {}
}`

func TestTimeAndCtrlCEndAnEndlessLoop(t *testing.T) {
	program := testbuild.C(t, endless, "-O2", "-w")
	for command, input := range map[string][]string{"cover": {"--sym-stdin", "1"}, "seeds": nil} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			out := filepath.Join(t.TempDir(), "out")
			timed := start(t, append([]string{command, "-j1", "--time", "300ms", "--", program}, input...)...)
			interrupted := start(t, append([]string{command, "-j1", "--time", "1h", "-o", out, "--", program}, input...)...)
			if status := timed.end(0); status != 0 {
				t.Errorf("after --time, status %d: %s", status, timed.said())
			}
			interrupted.await(t, func() bool {
				made, _ := os.ReadDir(out)
				return len(made) > 0
			})
			if status := interrupted.end(syscall.SIGINT); status != 0 {
				t.Errorf("after Ctrl-C, status %d: %s", status, interrupted.said())
			}
		})
	}
}
