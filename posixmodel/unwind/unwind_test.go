package unwind_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/unwind"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const source = "testdata/crashes.c"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type subject struct {
	*guest.Program
	t   *testing.T
	box *sandbox.Sandbox
}

func load(t *testing.T, program string) subject {
	t.Helper()
	p, err := guest.Load(guest.Config{Program: program, Input: syminput.Options{Env: world.DefaultEnv()}})
	check(t, err)
	box := sandboxtest.New(t, p.View())
	return subject{p, t, box}
}

func input(way string) world.Input {
	return world.Input{Argv: []string{"crashes", way}, Env: world.DefaultEnv()}
}

func (s subject) native(way string) []world.Frame {
	result, err := s.box.Run(s.t.Context(), input(way), sandbox.Options{Frames: true})
	check(s.t, err)
	if len(result.Frames) == 0 {
		s.t.Fatalf("%s: no frames; %v", way, result.Outcome)
	}
	return result.Frames
}

func (s subject) modelled(way string) []world.Frame {
	m := machine.New(machine.Config{Code: machine.NewCode(nil)})
	state := s.StartOn(m, input(way))
	m.Run(state, 100_000_000)
	return s.Frames(m, state)
}

func (s subject) show(frames []world.Frame) (text string) {
	for _, f := range frames[:min(len(frames), 20)] {
		text += fmt.Sprintln("   ", s.DescribeFrame(f), f.Exact)
	}
	return text
}

// inPage gives what address randomisation leaves of each frame.
func inPage(frames []world.Frame) (offsets []uint64) {
	for _, f := range frames {
		offsets = append(offsets, f.Address&0xfff)
	}
	return offsets
}

// askGDB returns the stack of each way to die, as inPage would.
func askGDB(t *testing.T, program string, ways []string) [][]uint64 {
	args := []string{"-nx", "-batch", "-iex", "set debug-file-directory", "-ex", "set backtrace past-main", "-ex", "handle SIGFPE nostop", "-ex", "set startup-with-shell off"}
	for _, way := range ways {
		args = append(args, "-ex", "run "+way, "-ex", `echo stack\n`, "-ex", `frame apply all -q printf "pc %lx\n", $pc`)
	}
	out, err := exec.Command(testbuild.Need(t, "gdb"), append(args, program)...).Output()
	check(t, err)
	var stacks [][]uint64
	for _, part := range strings.Split(string(out), "stack\n")[1:] {
		var offsets []uint64
		for _, match := range regexp.MustCompile(`(?m)^pc (\w+)$`).FindAllStringSubmatch(part, -1) {
			pc, _ := strconv.ParseUint(match[1], 16, 64)
			offsets = append(offsets, pc&0xfff)
		}
		stacks = append(stacks, offsets)
	}
	if len(stacks) != len(ways) {
		t.Fatalf("gdb said:\n%s", out)
	}
	return stacks
}

func TestStacksAreThoseOfGDB(t *testing.T) {
	ways := strings.Fields("null assert trap strlen printf null-call data-call wild-call callback realigned vdso thread handler")
	for _, flags := range []string{"-O2", "-O1 -static -DSTATIC"} {
		program := testbuild.File(t, source, strings.Fields(flags)...)
		s := load(t, program)
		for i, want := range askGDB(t, program, ways) {
			if got := s.native(ways[i]); !slices.Equal(inPage(got), want) {
				t.Errorf("%s, %s: gdb has %x, but got\n%s", flags, ways[i], want, s.show(got))
			}
		}
	}
}

func TestTheModelAgreesWithTheCPU(t *testing.T) {
	s := load(t, testbuild.File(t, source, "-O2", "-s"))
	for way := range strings.FieldsSeq("null divide assert trap null-call data-call wild-call smash wild-smash callback realigned thread handler survived dlopen") {
		got, want := s.modelled(way), s.native(way)
		if way == "dlopen" { // which code runs depends on the processor
			got[0].Address, want[0].Address = 0, 0
		}
		if way == "data-call" || way == "dlopen" {
			if want[0].Module == "" || len(want) < 4 {
				t.Errorf("%s: the stack is not in files:\n%s", way, s.show(want))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: the model has\n%sand the CPU\n%s", way, s.show(got), s.show(want))
		}
	}
	got, want := s.modelled("overflow"), s.native("overflow")
	if len(want) != unwind.MaxFrames || !slices.Equal(got[1:], want[1:]) {
		t.Errorf("overflow: the model has\n%sand the CPU\n%s", s.show(got), s.show(want))
	}
}

func TestOnlyInterruptedFramesAreExact(t *testing.T) {
	s := load(t, testbuild.File(t, source, "-O2"))
	frames := s.native("handler")
	exact := slices.DeleteFunc(slices.Clone(frames), func(f world.Frame) bool { return !f.Exact })
	if len(exact) != 2 || exact[0] != frames[0] || !strings.Contains(s.DescribeFrame(exact[1]), "(divide") {
		t.Errorf("got\n%s", s.show(frames))
	}
}

func TestCodeWithoutTablesGivesTheSameStack(t *testing.T) {
	for _, flags := range []string{"-O0", "-Os -s"} {
		program := testbuild.File(t, source, strings.Fields(flags+" -static -DSTATIC")...)
		with := load(t, program)
		data, err := os.ReadFile(program)
		check(t, err)
		// An empty first record ends the table.
		clear(data[with.Main().File.ELF().Section(".eh_frame").Offset:][:4])
		bare := filepath.Join(filepath.Dir(program), "bare")
		check(t, os.WriteFile(bare, data, 0o755))
		without := load(t, bare)
		for way := range strings.FieldsSeq("null assert strlen null-call callback handler") {
			if got, want := without.native(way), with.native(way); !slices.Equal(inPage(got), inPage(want)) {
				t.Errorf("%s, %s: got\n%swant\n%s", flags, way, without.show(got), with.show(want))
			}
		}
	}
}

func TestStrippedMuslIsUnwoundToMain(t *testing.T) {
	program := filepath.Join(filepath.Dir(testbuild.C(t, "int main(){}")), "musl")
	check(t, exec.Command(testbuild.Need(t, "musl-gcc"), "-O2", "-o", program, source).Run())
	s := load(t, program)
	for way, want := range map[string]string{
		"assert": `abort.*__assert_fail.*\(handler.*\(main`, "printf": `vfprintf.*\(printf.*\(main`,
		"callback": `null_read.*nested.*compare.*qsort.*\(main`, "handler": `abort.*\(handler.*\(divide.*\(main`,
	} {
		if got := s.show(s.native(way)); !regexp.MustCompile("(?s)" + want).MatchString(got) {
			t.Errorf("%s: want %s, got\n%s", way, want, got)
		}
	}
}

func TestAStackOfRubbishEnds(t *testing.T) {
	file, err := elffile.Open(testbuild.File(t, source, "-O2", "-static", "-DSTATIC"))
	check(t, err)
	functions := ehframe.Read(file).Frames
	random := rand.New(rand.NewPCG(1, 2))
	const stackSize = 1 << 12
	word := func() uint64 {
		if f := functions[random.IntN(len(functions))]; random.IntN(4) > 0 {
			return f.Addr + random.Uint64N(f.End-f.Addr+8)
		}
		return random.Uint64N(stackSize) &^ 7
	}
	for range 300 {
		var stack []byte
		for len(stack) < stackSize {
			stack = binary.LittleEndian.AppendUint64(stack, word())
		}
		regs := unwind.Registers{ehframe.RBP: word(), ehframe.ReturnAddress: word()}
		frames, _ := unwind.Stack(regs, bytes.NewReader(stack), []unwind.Module{{Path: "/p", File: file}, {Path: "/missing"}})
		if len(frames) == 0 || len(frames) > unwind.MaxFrames || frames[0].Address != regs[ehframe.ReturnAddress] {
			t.Fatalf("%d frames from %x", len(frames), regs)
		}
	}
}

func TestARunWithoutIsolationNamesFramesAlike(t *testing.T) {
	dir, err := os.MkdirTemp("", "unwind-test-")
	check(t, err)
	defer os.RemoveAll(dir)
	check(t, os.Chmod(dir, 0o755)) // root's guests run as nobody
	program := filepath.Join(dir, "crashes")
	check(t, os.Rename(testbuild.File(t, source, "-O2"), program))
	s := load(t, program)
	want := s.native("callback")
	s.box, err = sandbox.NewUnsafe(s.View())
	check(t, err)
	defer s.box.Close()
	if got := s.native("callback"); !slices.Equal(got, want) {
		t.Errorf("got\n%swant\n%s", s.show(got), s.show(want))
	}
}
