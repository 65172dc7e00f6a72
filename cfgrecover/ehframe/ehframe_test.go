package ehframe

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const withCleanup = `#include <stdio.h>
static void release(int *p) { puts("released"); }
int main(void) { __attribute__((cleanup(release))) int held = 0; return printf("%d", getchar()); }`

func open(t *testing.T, flags ...string) *elffile.File {
	t.Helper()
	file, err := elffile.Open(testbuild.C(t, withCleanup, append(flags, "-fexceptions")...))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

var columns = strings.Fields("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 ra")

// spell writes a rule as readelf does, which prints "u" also for a register that has no rule.
func spell(rule Rule) string {
	return map[RuleKind]string{
		Unchanged: "u", Undefined: "u", AtExpression: "exp", IsExpression: "vexp", InRegister: fmt.Sprint("r", rule.Register),
		AtOffset: fmt.Sprintf("c%+d", rule.Offset), IsOffset: fmt.Sprintf("v%+d", rule.Offset),
	}[rule.Kind]
}

func TestRowsAgainstReadelf(t *testing.T) {
	file := open(t, "-O2", "-static")
	out, err := exec.Command(testbuild.Need(t, "readelf"), "--debug-dump=frames-interp", file.Path).Output()
	if err != nil {
		t.Fatal(err)
	}
	table, frames, rows := Read(file), 0, 0
	var frame *Frame
	var names []string
	for line := range strings.Lines(regexp.MustCompile(` \(\w+\)`).ReplaceAllString(string(out), "")) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case slices.Contains(fields, "CIE"):
			frame = nil
		case slices.Contains(fields, "FDE"):
			var addr, end uint64
			_, _ = fmt.Sscanf(fields[5], "pc=%x..%x", &addr, &end)
			if frame, frames = table.Find(addr), frames+1; frame == nil || frame.Addr != addr || frame.End != end {
				t.Fatalf("for %s the frame is %v", fields[5], frame)
			}
		case fields[0] == "LOC":
			names = fields[2:]
		case frame != nil && len(fields[0]) == 16:
			checkRow(t, frame, names, fields)
			rows++
		}
	}
	if frames != len(table.Frames) || rows < 1000 {
		t.Errorf("readelf shows %d frames with %d rows, and the table has %d frames", frames, rows, len(table.Frames))
	}
}

func checkRow(t *testing.T, frame *Frame, names, want []string) {
	t.Helper()
	addr, _ := strconv.ParseUint(want[0], 16, 64)
	row, err := frame.RowAt(addr)
	got := []string{want[0], "exp"}
	if row.CFA.Kind == InRegister {
		got[1] = fmt.Sprintf("%s%+d", columns[row.CFA.Register], row.CFA.Offset)
	}
	for _, name := range names {
		got = append(got, spell(row.Registers[slices.Index(columns, name)]))
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func TestCallSites(t *testing.T) {
	file := open(t, "-O0")
	table := Read(file)
	frame := table.Find(file.Lookup("main")[0].Addr)
	sites := table.CallSites(frame)
	if len(sites) != 1 || !slices.IsSorted([]uint64{frame.Addr, sites[0].Addr, sites[0].End, sites[0].LandingPad, frame.End}) {
		t.Errorf("main, at %#x, has the sites %#x", frame.Addr, sites)
	}
}

func TestDamagedTables(t *testing.T) {
	original, random := open(t, "-O2"), rand.New(rand.NewPCG(5, 6))
	for range 3000 {
		section := original.ELF().Section([]string{".eh_frame", ".gcc_except_table"}[random.IntN(2)])
		data := slices.Clone(original.Data)
		for range 1 + random.IntN(6) {
			data[section.Offset+random.Uint64N(section.Size)] = byte(random.Uint32())
		}
		file, _ := elffile.Parse("damaged", data)
		table := Read(file)
		for i := range table.Frames {
			f := &table.Frames[i]
			table.CallSites(f)
			if _, err := f.RowAt(f.End - 1); f.End <= f.Addr || err != nil && !strings.Contains(err.Error(), "damaged") {
				t.Fatalf("frame %#x to %#x: %v", f.Addr, f.End, err)
			}
		}
	}
}
