package syminput_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

func TestTheFirstWitnessIsAsMuchLikeAnInputAsTheShapeAllows(t *testing.T) {
	in := world.Input{Argv: []string{"p", "-x", "long", "z"}, Stdin: []byte("12\x003"), Files: []world.File{{Path: "A", Data: []byte("data")}}}
	for words, want := range map[string]string{
		"-x --sym-arg 4 --sym-arg 4 --sym-stdin 4":   `["-x" "long" "z"] <"12\x003"`,
		"--sym-args 0 9 2 --sym-stdin unbounded":     `["-x" "lo" "z"] <"12\x003"`,
		"--sym-args 0 3 4 --sym-arg 1 --sym-stdin 1": `["-x" "long" "z"] <"1"`,
		"--sym-files 1 2 --sym-stdin x?":             `[] <"x2" A="da"`,
		"--sym-stdin 4 --charset [1-3]":              `[] <"1233"`,
	} {
		if got := describe(parse(t, words).StartingFrom(in).First()); got != want {
			t.Errorf("%s starts from %s, want %s", words, got, want)
		}
	}
}

func TestAShapeAroundAnInputStartsFromItPadded(t *testing.T) {
	in := world.Input{
		Argv: []string{"p", "--sym-arg", "--"}, Stdin: []byte("in"),
		Files: []world.File{{Path: "d/old", Mode: syscall.S_IFREG | 0o644, Data: []byte("o")}},
	}
	for _, mayEnd := range []bool{false, true} {
		shape, err := syminput.Around(in, syminput.Freedom{
			Arguments: true, ArgumentSize: 4, ExtraArguments: 1, Stdin: true, StdinSize: 4, StdinMayEnd: mayEnd,
			Files: []string{"d/old", "new"}, FileSize: 2, Charset: "[-a-z]",
		})
		if err != nil {
			t.Fatal(err)
		}
		first := shape.First()
		if count, _ := shape.ArgumentRoom(); count != 4 || strings.Join(first.Argv, " ") != "p --sym-arg --" {
			t.Errorf("room for %d arguments, starting from %q", count, first.Argv)
		}
		if len(first.Stdin) != 4 || string(first.Stdin[:2]) != "in" || shape.StdinIsUnbounded() != mayEnd {
			t.Errorf("standard input starts from %q", first.Stdin)
		}
		if len(first.Files) != 3 || len(first.Files[1].Data) != 2 || first.Files[1].Data[0] != 'o' || first.Files[2].Path != "new" {
			t.Errorf("the files start from %s", describe(first))
		}
	}
}
