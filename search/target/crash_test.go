package target

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestLevelsMayBeAbsentOrFollowGaps(t *testing.T) {
	// A letter is a frame. In a stack that is sought, ? follows an optional one and * precedes one after a gap.
	for _, c := range []struct {
		sought, frames string
		want           bool
	}{
		{"abc", "abc", true}, {"ab", "abc", true}, {"abc", "ab", false}, {"bc", "abc", false}, {"ac", "abc", false},
		{"ab?c", "ac", true}, {"ab?c", "abc", true}, {"ab?c", "adc", false}, {"aa?ab", "aab", true},
		{"a*c", "abbc", true}, {"a*c", "ac", true}, {"a*cd", "acbcd", true}, {"a*c", "bac", false}, {"a*b?c", "adc", true},
	} {
		frameOf := func(letter rune) world.Frame {
			return world.Frame{Location: world.Location{Module: "/program", Address: uint64(letter)}}
		}
		var levels []Level
		for i, letter := range c.sought {
			if letter != '?' && letter != '*' {
				l := levelOf(frameOf(letter))
				l.Optional, l.AfterGap = strings.HasPrefix(c.sought[i+1:], "?"), strings.HasSuffix(c.sought[:i], "*")
				levels = append(levels, l)
			}
		}
		var frames []world.Frame
		for _, letter := range c.frames {
			frames = append(frames, frameOf(letter))
		}
		if got := startsWith(frames, levels); got != c.want {
			t.Errorf("%s against %s: %v", c.sought, c.frames, got)
		}
	}
}

const libraryFaults = `
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
FILE *volatile none;
int (*volatile users[])(FILE *) = {fclose, fgetc};
int main(int argc, char **argv) {
	if (argc == 1) return strlen((char *)none) + 1;
	if (argv[1][0] != 'h') return users[argv[1][0] - '0'](none) + 1;
	FILE *f = fopen("/dev/null", "r");
	((volatile long *)f)[-1] = 1;
	return fclose(f) + 1;
}`

func loadFaults(t *testing.T, flags ...string) *guest.Program {
	t.Helper()
	p, err := guest.Load(guest.Config{Program: testbuild.C(t, libraryFaults, append(flags, "-w")...), Input: syminput.Options{Env: world.DefaultEnv()}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func dieInModel(t *testing.T, p *guest.Program, args ...string) (*world.Result, *Target) {
	t.Helper()
	m := machine.New(machine.Config{Code: machine.NewCode(nil)})
	s := p.StartOn(m, world.Input{Argv: append([]string{"faults"}, args...), Streams: world.DefaultStreams()})
	m.Run(s, 10_000_000)
	result := p.Result(m, s)
	result.Frames = p.Frames(m, s)
	crash, err := FromCrash(p, "it", s.End().Signal, result.Frames)
	if err != nil {
		t.Fatal(err)
	}
	return &result, crash
}

func TestOnlyTheRuntimeFunctionThatWasCalledCounts(t *testing.T) {
	p := loadFaults(t, "-O0")
	inClose, closing := dieInModel(t, p, "0")
	inGet, _ := dieInModel(t, p, "1")
	if !closing.MetBy(inClose) || closing.MetBy(inGet) {
		t.Errorf("fclose: %v, fgetc from the same place: %v", closing.MetBy(inClose), closing.MetBy(inGet))
	}
	inClose.Outcome.Signal = "SIGBUS"
	if closing.MetBy(inClose) {
		t.Error("another signal meets the target")
	}
}

func TestAnAbortOfTheAllocatorIsRecognisedInsideFclose(t *testing.T) {
	for _, flags := range [][]string{{"-O1"}, {"-O1", "-static", "-s"}} {
		p := loadFaults(t, flags...)
		if death, crash := dieInModel(t, p, "h"); !crash.HeapAbort || !crash.MetBy(death) {
			t.Errorf("%v: HeapAbort is %v after %s", flags, crash.HeapAbort, death.Stderr)
		}
		// Another processor would have run another strlen.
		death, crash := dieInModel(t, p)
		if len(flags) > 1 {
			if death.Frames[0].Address += 0x10; !crash.MetBy(death) {
				t.Error("a frame below an IFUNC stub was compared")
			}
		}
	}
}

func TestDamagedStacks(t *testing.T) {
	p := loadFaults(t, "-O0")
	death, _ := dieInModel(t, p)
	overwritten := world.Frame{Location: Place{p.Main(), p.Main().Graph().Main.Addr + 1}.Location()}
	crash, err := FromCrash(p, "it", int(syscall.SIGSEGV), append(slices.Clone(death.Frames[:2]), overwritten, death.Frames[1]))
	if err != nil || !crash.MetBy(death) {
		t.Errorf("a stack does not match as far as it is whole: %v", err)
	}
	for want, frames := range map[string][]world.Frame{"is empty": nil, "no frame of the call stack lies in": death.Frames[:1]} {
		if _, err := FromCrash(p, "it", int(syscall.SIGSEGV), frames); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
