package repro

import (
	"testing"

	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint/codec/codectest"
)

func TestNoFieldOfAReleasedCheckpointIsDropped(t *testing.T) {
	codectest.ExpectFields[journal](t, "testdata/journal-3afef9a.txt")
}

// Under another key, a stage that a release had exhausted would be searched again.
func TestStagesHaveTheKeysThatWereReleased(t *testing.T) {
	start := world.Input{Argv: []string{"program", "-x"}, Env: []string{"A=b"}, Stdin: []byte("in"), Files: []world.File{regular("f", []byte("data"))}}
	free := syminput.Freedom{Stdin: true, StdinSize: 8, Files: []string{"f"}, FileSize: 8, Arguments: true, ArgumentSize: 4, Variables: []string{"V"}}
	for want, st := range map[string]stage{
		"f0cd2b2bcb609df7": {name: "the given shape"},
		"805877153d01a97a": {name: "8 bytes of data", recipe: recipe{Start: &start, Free: &free, UTF8: true}},
	} {
		if got := new(journal).recordOf(st).Key; got != want {
			t.Errorf("%s has the key %s, and had %s", st.name, got, want)
		}
	}
}
