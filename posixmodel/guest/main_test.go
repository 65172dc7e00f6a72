package guest

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

// builds are the ways of linking against a C library.
var builds = []string{"gcc", "gcc -static", "gcc -static-pie", "musl-gcc", "musl-gcc -static"}

// eachBuild loads a C file in every build, with and without its symbols.
func eachBuild(t *testing.T, source string, words []string, test func(t *testing.T, named, stripped *Program)) {
	for _, build := range builds {
		t.Run(build, func(t *testing.T) {
			t.Parallel()
			command, binary := strings.Fields(build), t.TempDir()+"/program"
			for _, step := range [][]string{
				append(command, "-O1", "-fno-builtin", "-w", "-o", binary, source),
				{"strip", "-o", binary + "-stripped", binary},
			} {
				if out, err := exec.Command(testbuild.Need(t, step[0]), step[1:]...).CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
			}
			test(t, load(t, binary, words...), load(t, binary+"-stripped", words...))
		})
	}
}

func TestMainIsFoundWithoutSymbols(t *testing.T) {
	eachBuild(t, "testdata/strings.c", nil, func(t *testing.T, named, stripped *Program) {
		want := named.Main().Bias + named.Main().File.Lookup("main")[0].Addr
		if s := stripped.AtMain(); s == nil || s.PC() != want {
			t.Errorf("the state at main is %+v, want one at %#x", s, want)
		}
	})
}
