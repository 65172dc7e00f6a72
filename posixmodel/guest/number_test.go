package guest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestNumbersAreReadAsTheRealRoutineReadsThem(t *testing.T) {
	checkNumbers(t, load(t, testbuild.File(t, "testdata/numbers.c", "-O1", "-w"), "--sym-stdin", "24"))
}

func TestTextIsScannedAsTheRealRoutinesScanIt(t *testing.T) {
	p := load(t, testbuild.File(t, "testdata/scanning.c", "-O1", "-w"), "--sym-stdin", "64")
	libc := p.Modules()[slices.IndexFunc(p.Modules(), func(m *Module) bool { return m.Name == "libc.so.6" })]
	if p.Summaries()[libc.Site(libc.File.Lookup("__isoc99_fscanf")[0].Addr)] == nil {
		t.Error("fscanf has no summary")
	}
	checkNumbers(t, p)
}

func TestNumbersOfC23AreSummarisedToo(t *testing.T) {
	sysroot, flags := testbuild.NewGlibc(t)
	p, err := Load(Config{
		Program: testbuild.File(t, "testdata/numbers.c", append(flags, "-O1", "-w")...),
		Words:   []string{"--sym-stdin", "24"}, Sysroot: sysroot,
	})
	if err != nil {
		t.Fatal(err)
	}
	libc := p.Modules()[slices.IndexFunc(p.Modules(), func(m *Module) bool { return m.Name == "libc.so.6" })]
	for name := range strings.FieldsSeq("l ul ll ull imax umax") {
		if p.Summaries()[libc.Site(libc.File.Lookup("__isoc23_strto" + name)[0].Addr)] == nil {
			t.Errorf("__isoc23_strto%s has no summary", name)
		}
	}
	checkNumbers(t, p)
}

func checkNumbers(t *testing.T, p *Program) {
	native := sandboxtest.New(t, p.View())
	pieces := []string{
		" ", " ", ",", "12", "\t", "\r", "\x0e", "-", "+", "0", "0x", "0X", "0b", "0B1", "1", "7", "8", "9", "a", "F", "g", "Z", "/", ":", "@", "`", "{", "\xb1", "\x00",
		"9223372036854775807", "9223372036854775808", "18446744073709551616", "999999999999999999", "ffffffffffffffff",
	}
	m, random := newMachine(p), rand.New(rand.NewPCG(3, 3))
	for range 100 {
		var text []byte
		for len(text) < p.Shape().Size() {
			text = append(text, pieces[random.IntN(len(pieces))]...)
			if random.IntN(8) == 0 {
				text = append([]byte([...]string{"0x", "0b", "0B1"}[random.IntN(3)]), text...)
			}
		}
		s := p.Start(m, linux.Options{})
		s.SetWitness(expr.NewWitness(text[:p.Shape().Size()]))
		finish(m, s)
		// The result must hold on all of the path, and not only on the input that led along it.
		for _, witness := range []expr.Witness{s.Witness(), otherWitness(m, s, random)} {
			s.SetWitness(witness)
			want, err := native.Run(t.Context(), p.Shape().Input(witness), sandbox.Options{})
			if differences := world.Differences(want, p.Result(m, s)); err != nil || differences != nil {
				t.Fatalf("on %q: %v %v", witness.Bytes(), err, differences)
			}
		}
	}
}

// otherWitness draws each byte afresh, where the state's path allows one of a few tries.
func otherWitness(m *machine.Machine, s *machine.State, random *rand.Rand) expr.Witness {
	w := s.Witness()
	for try := range 32 * w.Len() {
		if other := w.With(uint32(try%w.Len()), byte(random.IntN(128))); m.Admits(s, other) {
			w = other
		}
	}
	return w
}
