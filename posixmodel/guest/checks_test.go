package guest

import (
	"slices"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestHeapErrorsOfAnotherProgramAreNotRuledOut(t *testing.T) {
	for body, want := range map[string]bool{`execl("other", "other", NULL);`: true, `system("other");`: true, `free(malloc(1));`: false} {
		program, err := Load(Config{Program: testbuild.C(t, "#include <stdlib.h>\n#include <unistd.h>\nint main(void) {"+body+"}")})
		if err != nil {
			t.Fatal(err)
		}
		if _, _, unchecked := program.Checks(); slices.Contains(unchecked, "heap-error-after-exec") != want {
			t.Errorf("%s leaves %q unchecked", body, unchecked)
		}
	}
}
