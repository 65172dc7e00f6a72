package cfgrecover_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/binexec/binexec/cfgrecover"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestWalkStrippedProgram(t *testing.T) {
	g, err := cfgrecover.Open(testbuild.C(t, `#include <stdlib.h>
		void die(void) { abort(); }
		int main(int argc, char **argv) { if (argc > 1) die(); }`, "-s"))
	if err != nil {
		t.Fatal(err)
	}
	entry := g.Main.Entry
	if g.Main.Name != "main" || !g.Main.Returns || len(entry.Succs) != 2 || g.BlockAt(entry.Addr+entry.Size-1) != entry {
		t.Fatalf("main is %+v, and its entry %+v", *g.Main, *entry)
	}
	call := g.BlockAt(entry.Addr + entry.Size)
	if die := call.Callee; die == nil || die.Returns || die.Entry.Import != "abort" || len(call.Succs) != 0 || call.Function != g.Main {
		t.Errorf("the call is %+v", *call)
	}
}

func TestMayModify(t *testing.T) {
	const data = 0x800000
	g, err := cfgrecover.Open(testbuild.C(t, `__attribute__((section(".flags"))) int flags[2];
		void set(int *p) { *p = 1; }
		int main(void) { set(&flags[1]); }`, "-s", "-no-pie", "-Wl,--section-start=.flags=0x800000"))
	if err != nil {
		t.Fatal(err)
	}
	if first, second := g.MayModify(g.Main, data, 4), g.MayModify(g.Main, data+4, 4); first || !second {
		t.Errorf("main may modify the first flag: %v; the second: %v", first, second)
	}
}

func TestMissingFile(t *testing.T) {
	if _, err := cfgrecover.Open(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
