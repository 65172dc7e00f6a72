package harness

import (
	"os"
	"strings"
	"testing"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func signatures(t *testing.T, flags string) string {
	source, err := os.ReadFile("testdata/signatures.c")
	if err != nil {
		t.Fatal(err)
	}
	return testbuild.C(t, string(source), strings.Fields(flags)...)
}

func TestOnlyFunctionsThatFitTheCallAreTaken(t *testing.T) {
	for _, flags := range []string{"-g -O0", "-g -O2", "-O0", "-O2", "-Os -no-pie -fno-pie", "-O1 -shared -fPIC", "-O0 -static"} {
		file, tried := open(t, signatures(t, flags)), 0
		graph := cfg.Recover(file)
		for _, s := range file.Symbols() {
			kind, _, _ := strings.Cut(s.Name, "_")
			want, isTarget := map[string]signature{"sized": bytesAndSize, "text": cString}[kind]
			if !isTarget && kind != "other" || strings.Contains(s.Name, ".") {
				continue
			}
			tried++
			if got, err := signatureOf(file, s.Addr, func(*elffile.File) *cfg.Graph { return graph }); got != want || isTarget != (err == nil) {
				t.Errorf("%s, %s: got %d, %v", flags, s.Name, got, err)
			}
		}
		if tried == 0 {
			t.Errorf("%s: no function was found", flags)
		}
	}
}

func TestAStringEndsWithItsTerminator(t *testing.T) {
	const source = `#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int show(const char *text) { return puts(text); }
__attribute__((constructor)) void soil(void) { free(memset(malloc(40), 'x', 40)); }`
	run := native(t, testbuild.C(t, source, "-O0", "-shared", "-fPIC"), "show")
	for _, kind := range []world.StreamKind{world.RegularFile, world.Pipe} {
		if text := strings.Repeat("a", 30); string(run(text, kind).Stdout) != text+"\n" {
			t.Errorf("from a %s: %q", kind, run(text, kind).Stdout)
		}
	}
}
