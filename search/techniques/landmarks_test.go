package techniques

import (
	"bytes"
	"slices"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// The target is behind a pointer, and needs the right driver, a whole record, and three of its fields. Each of those has edges of its own.
const drivers = `
#include <stdio.h>
#include <string.h>
int field[12];
volatile int seen;
void target(void) {}
#define CHECK(i) if (field[i] == 2) seen++; else if (field[i] == 3) seen--;
static void plain(void) {}
static void fancy(void) { if (seen == 4) if (field[11] == 2 && field[0] == 2) target(); }
struct { const char *name; void (*draw)(void); } drivers[] = {{"plain", plain}, {"fancy", fancy}, {"bare", plain}};
int main(int argc, char **argv) {
	char line[128];
	int *f = field, chosen = 0;
	for (int i = 0; argc > 1 && i < 3; i++) if (!strcmp(argv[1], drivers[i].name)) chosen = i;
	if (!fgets(line, sizeof line, stdin)) return 1;
	if (sscanf(line, "%d%d%d%d%d%d%d%d%d%d%d%d", f, f+1, f+2, f+3, f+4, f+5, f+6, f+7, f+8, f+9, f+10, f+11) != 12) return 1;
	CHECK(2) CHECK(4) CHECK(6) CHECK(8)
	drivers[chosen].draw();
	return 0;
}`

func TestInferredInputCombinesWhatATargetNeeds(t *testing.T) {
	path := testbuild.C(t, drivers, "-O0", "-w")
	options := engine.Options{Targets: []string{"target"}, Infers: true, Jobs: 1, Work: 400_000_000, Native: engine.NativeOff}
	find := func(words ...string) *engine.Result {
		options.Out = t.TempDir()
		s, err := New(load(t, path, words...), options)
		if err != nil {
			t.Fatal(err)
		}
		return finish(t.Context(), t, s)
	}
	r := find()
	if len(r.Found) == 0 || r.Found[0].Case.Input.Argv[1] != "fancy" || !bytes.Contains(r.Found[0].Case.Input.Stdin, []byte("2")) {
		t.Fatalf("%+v", r.Summary)
	}
	options.KeepsCommand, options.Work = true, options.Work/20
	if r := find(); len(r.Found) > 0 {
		t.Errorf("the command has become %q", r.Found[0].Case.Input.Argv)
	}
	options.Work *= 20
	if r := find("fancy"); len(r.Found) == 0 || !slices.Equal(r.Found[0].Case.Input.Argv[1:], []string{"fancy"}) {
		t.Errorf("with the command stated: %+v", r.Summary)
	}
}
