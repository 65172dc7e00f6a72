package concolic

import (
	"bytes"
	"context"
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func hasContent(r world.Result) bool {
	return r.Outcome.Kind == world.Exited && r.Outcome.Status == 0 && string(r.Stdout) == "content\n"
}

// runUntilContent stops at the first kept input for which the model prints something.
func (r *trial) runUntilContent(t *testing.T) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	r.general.Work = 2_000_000_000
	r.stream.options.Keep = func(data []byte) error {
		m := machine.New(machine.Config{Code: r.search.Code})
		s := r.program.StartOn(m, r.stream.input(data))
		if r.kept = append(r.kept, data); m.Run(s, 1<<24) == machine.Ended && guest.Kernel(s).Stream(1).Len() > 0 {
			stop()
		}
		return nil
	}
	if _, err := r.try(ctx); err != nil {
		t.Fatal(err)
	}
	r.checkSome(t, hasContent)
}

func (r *trial) dictionary() (words []string) {
	for _, word := range r.Constants() {
		words = append(words, string(word))
	}
	return words
}

func TestFormats(t *testing.T) {
	plain := testbuild.File(t, "testdata/formats.c", "-O0")
	path := testbuild.File(t, "testdata/formats.c", "-O1")
	for _, gate := range []string{"exact", "footer", "shared", "private", "sought", "spelt", "packed", "records"} {
		t.Run(gate, func(t *testing.T) {
			newTrial(t, path, gate, "", Options{}).runUntilContent(t)
		})
	}

	t.Run("what follows a length is moved", func(t *testing.T) {
		r := newTrial(t, path, "moved", "", Options{})
		r.offer("short", []byte("\x02abk#9!zQ~2"))
		r.runUntilContent(t)
	})

	for level, program := range map[string]string{"-O0": plain, "-O1": path} {
		t.Run("words are put in whole "+level, func(t *testing.T) {
			r := newTrial(t, program, "words", "", Options{})
			r.run(t)
			r.checkSome(t, hasContent)
			if got := slices.Sorted(slices.Values(r.dictionary())); !slices.Equal(got, []string{"<!--", "ATTLIST", "ELEMENT", "NOTATION"}) {
				t.Errorf("dictionary = %q", got)
			}
			if i := slices.IndexFunc(r.kept, func(data []byte) bool {
				return bytes.HasPrefix(data, []byte("NOT")) && !bytes.HasPrefix(data, []byte("NOTATION"))
			}); i >= 0 {
				t.Errorf("%q has part of a word", r.kept[i])
			}
		})
	}

	t.Run("computed numbers are no words", func(t *testing.T) {
		r := newTrial(t, path, "counted", "", Options{Size: 4})
		if r.run(t); len(r.dictionary()) > 0 {
			t.Errorf("dictionary = %q", r.dictionary())
		}
	})

	t.Run("a child's program is not searched", func(t *testing.T) {
		r := newTrial(t, path, "handed", "", Options{Size: 8})
		r.run(t)
		r.checkSome(t, hasContent)
		handed := slices.DeleteFunc(slices.Clone(r.kept), func(data []byte) bool { return data[0] != 0x1f })
		if len(handed) == 0 || len(handed) > 4 {
			t.Errorf("the program has four ways with a child, but %q were kept", handed)
		}
		w := r.workers[0]
		w.handover.cuts = w.handover.isOptional
		m := machine.New(machine.Config{Code: r.search.Code, Owner: w})
		s := w.domain.start(w, m, handed[0])
		if m.Run(s, leastLimit); s.End().Kind != machine.Dropped {
			t.Errorf("a run that is handed over again ends as %+v", s.End())
		}
	})
}
