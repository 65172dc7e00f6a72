package target

import (
	"slices"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// Each label starts a block. The way to goal must pass handler, outer and inner, but may go round aside.
const labelled = `
#define LABEL(name) __asm__ volatile(".globl " #name "; " #name ": nop")
volatile int v;
void leaf(void) {
	if (v == 1) { LABEL(aside); }
	v = 0;
	if (v == 2) { LABEL(inner); if (v == 3) leaf(); v = 0; LABEL(goal); }
}
void handler(void) { if (v == 4) { LABEL(outer); leaf(); } }
void (*volatile pointer)(void) = handler;
int main(void) { if (v == 5) pointer(); }`

func TestLandmarksAreTheChoicesOnEveryWay(t *testing.T) {
	program, err := guest.Load(guest.Config{Program: testbuild.C(t, labelled, "-O0")})
	if err != nil {
		t.Fatal(err)
	}
	goal, err := Parse("goal", program, 0)
	if err != nil {
		t.Fatal(err)
	}
	var want []uint64
	for _, name := range []string{"inner", "outer", "handler"} {
		want = append(want, program.Main().Bias+program.Main().File.Lookup(name)[0].Addr)
	}
	if got := goal.Landmarks(program); !slices.Equal(got, want) {
		t.Errorf("%#x, want %#x", got, want)
	}
}
