package effects_test

import (
	"strings"
	"testing"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const writers = `
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define APART __attribute__((noipa))
int a, b, c, buffer[8], d, e, shared, *pointer;
APART void put(int *p) { *p = 1; }
APART void flag(int x) { if (x) a = 1; }
APART void lends(void) { put(&b); }
APART void recurs(int n) { if (n) { recurs(n - 1); c++; } }
APART void indexes(int i) { buffer[i & 7] = 1; }
APART void loops(void) { for (int i = 0; i < 8; i++) buffer[i] = i * a; }
APART void reads(void) { read(0, buffer, sizeof buffer); }
size_t strlcpy(char *, const char *, size_t) __attribute__((weak));
char *__fgets_chk(char *, size_t, int, FILE *);
APART void copies(void) { strlcpy((char *)buffer, (char *)&a, sizeof buffer); }
APART void checks(void) { __fgets_chk((char *)buffer, sizeof buffer, 9, stdin); }
APART void prints(void) { printf("%d %s", a, (char *)buffer); }
APART void dies(int x) { if (x) { a = 1; abort(); } }
APART void blind(void) { *pointer = 1; }
int main(void) { pointer = &shared; }`

func TestFunctionsWriteOnlyTheirOwnGlobals(t *testing.T) {
	for _, level := range []string{"-O0", "-O2"} {
		file, err := elffile.Open(testbuild.C(t, writers, level, "-w", "-fno-toplevel-reorder"))
		if err != nil {
			t.Fatal(err)
		}
		g := cfg.Recover(file)
		analysis := effects.New(g)
		for name, want := range map[string]string{
			"flag": "a", "lends": "b", "recurs": "c", "indexes": "buffer", "loops": "buffer",
			"reads": "buffer", "copies": "buffer", "checks": "buffer", "prints": "", "dies": "", "blind": "shared",
		} {
			f := g.FunctionAt(file.Lookup(name)[0].Addr)
			set := analysis.OfFunction(f)
			var written []string
			for _, global := range []string{"a", "b", "c", "buffer", "d", "shared"} {
				if s := file.Lookup(global)[0]; set.HasGlobal(s.Addr, s.Size) {
					written = append(written, global)
				}
			}
			if got := strings.Join(written, " "); got != want || set.MayHalt != (name == "dies" || name == "checks") || set.Registers.Has(ir.RBP) {
				t.Errorf("%s %s writes %q, want %q: %+v", level, name, got, want, set)
			}
			for _, b := range f.Blocks {
				if offset, ok := analysis.FrameOffset(b.Last); b.Kind == cfg.Return && (!ok || offset != 0) {
					t.Errorf("%s %s returns at offset %d (%v)", level, name, offset, ok)
				}
			}
		}
	}
}
