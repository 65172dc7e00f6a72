package cfg

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/testbins/support/fuzztest"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// FuzzELF takes a damaged program through all that reads one. It calls analyse, since Recover hides panics.
func FuzzELF(f *testing.F) {
	var originals [][]byte
	for _, flags := range []string{"-O2 -g1 -gz", "-O1 -s -fno-pie -no-pie -fexceptions", "-O2 -s -fno-asynchronous-unwind-tables -Wl,--hash-style=sysv -rdynamic"} {
		originals = append(originals, must(os.ReadFile(testbuild.File(f, "testdata/shapes.c", strings.Fields("-w "+flags)...))))
	}
	fuzztest.Damage(f, originals, func(t *testing.T, _ int, data []byte) {
		file, err := elffile.Parse(os.DevNull, data)
		if err != nil {
			return
		}
		if sections := file.ELF(); sections != nil {
			_, _ = sections.DynamicSymbols()
			for _, s := range sections.Sections {
				_, _ = io.Copy(io.Discard, io.LimitReader(s.Open(), int64(s.Size)))
			}
		}
		table := ehframe.Read(file)
		for i := range table.Frames {
			frame := &table.Frames[i]
			_, _ = frame.RowAt(frame.End - 1)
			table.CallSites(frame)
		}
		g, info := analyse(t.Context(), file), debuginfo.Open(file)
		checkShape(t, g)
		info.FunctionNames()
		for _, function := range g.Functions {
			info.Describe(function.Addr)
			info.LineAt(function.Addr)
			g.References(function.Addr, 1)
		}
	})
}

// assemble builds a program of just some assembly, which starts at _start.
func assemble(t *testing.T, assembly string) *elffile.File {
	source := "__asm__(" + strconv.Quote(".globl _start\n_start:\n"+assembly) + ");"
	return must(elffile.Open(testbuild.C(t, source, "-nostdlib", "-static", "-s")))
}

// Go ends a process whose stack overflows, whatever it recovers from.
func TestLongChainsNeedNoDeepStack(t *testing.T) {
	const length = 20_000
	calls := assemble(t, fmt.Sprintf(".rept %d\ncall .+6\nret\n.endr\nret", length))
	branches := assemble(t, fmt.Sprintf(".rept %d\njz .+2\n.endr\nret", length))
	defer debug.SetMaxStack(debug.SetMaxStack(512 << 10))
	if g := analyse(t.Context(), calls); len(g.Functions) != length+1 || !g.Functions[0].Returns {
		t.Errorf("got %d functions", len(g.Functions))
	}
	f := analyse(t.Context(), branches).Functions[0]
	if parents := f.PostDominators(); len(parents) != length+1 || parents[0] != f.Blocks[1] {
		t.Errorf("got %d blocks", len(parents))
	}
}

func TestFramesThatShareATableOfCallSitesCostLittle(t *testing.T) {
	const count = 3000
	file := assemble(t, fmt.Sprintf(`.rept %d
.cfi_startproc
.cfi_lsda 3, sites
ret
.cfi_endproc
.endr
.section .rodata
sites: .byte 0xff, 0xff, 1
.uleb128 4 * %[1]d
.fill %[1]d, 4, 0x010100
.text`, count))
	fuzztest.Bounded(t, len(file.Data), func() {
		if g := analyse(t.Context(), file); len(g.Functions) != count {
			t.Errorf("got %d functions", len(g.Functions))
		}
	})
}
