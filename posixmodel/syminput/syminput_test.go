package syminput_test

import (
	"fmt"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

func parse(t *testing.T, words string) *syminput.Shape {
	t.Helper()
	shape, err := syminput.Parse("p", strings.Fields(words), syminput.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return shape
}

func describe(in world.Input) string {
	text := fmt.Sprintf("%q <%q", in.Argv[1:], in.Stdin)
	for _, f := range in.Files {
		text += fmt.Sprintf(" %s=%q", f.Path, f.Data)
	}
	return text
}

func TestFirstInput(t *testing.T) {
	for words, want := range map[string]string{
		"-n --sym-arg 3 x=y":               `["-n" "abc" "x=y"] <""`,
		"-sym-args 0 2 2 -sym-stdin 2":     `[] <"fg"`,
		"-sym-args 2 3 2":                  `["bc" "de"] <""`,
		"--sym-files 2 1 --sym-arg=0":      `[""] <"" A="a" B="b"`,
		"--sym-stdin unbounded":            `[] <""`,
		`--sym-arg k{??}\?\x41\101\t\\`:    `["k{ab}?AA\t\\"] <""`,
		`--sym-stdin ?\0?\n`:               `[] <"a\x00b\n"`,
		"--sym-arg 3 --charset [0-9]":      `["012"] <""`,
		"--sym-arg 1 -- --sym-arg 2 -- -x": `["a" "--sym-arg" "2" "--" "-x"] <""`,
	} {
		shape := parse(t, words)
		_, witness := shape.Start()
		if got := describe(shape.Input(witness)); got != want || witness.Len() != shape.Size() {
			t.Errorf("%s: the first input is %s, want %s", words, got, want)
		}
	}
}

func TestAWitnessDeterminesTheInput(t *testing.T) {
	shape := parse(t, "--sym-args 1 3 3 end --sym-stdin 2")
	got := describe(shape.Input(expr.NewWitness([]byte("\x02a\x00cdefghi\x00k"))))
	if want := `["a" "def" "end"] <"\x00k"`; got != want {
		t.Errorf("the input is %s, want %s", got, want)
	}
}

func TestDomains(t *testing.T) {
	shape, b := parse(t, `--charset [x-z\x00\xff] --sym-args 1 2 0 --sym-arg ? --sym-arg 1 --sym-stdin 1`), expr.NewBuilder()
	other := parse(t, "--charset [x] --sym-arg 1 --sym-files 1 1")
	for shape, domains := range map[*syminput.Shape][]string{
		shape: {"\x01\x02", "xyz\xff", "\x00xyz\xff", "\x00xyz\xff"},
		other: {"\x00x", "x"},
	} {
		s := solver.New(b, 1)
		path, witness := shape.Start()
		for id, want := range domains {
			var got []byte
			for value := range uint64(256) {
				if _, verdict := s.Solve(path, witness, b.EqConst(b.Input(uint32(id)), value)); verdict == solver.Sat {
					got = append(got, byte(value))
				}
			}
			if string(got) != want {
				t.Errorf("byte %d may be %q, want %q", id, got, want)
			}
		}
	}
}

func TestConcreteHoldsItsInput(t *testing.T) {
	in := world.Input{
		Argv: []string{"p", "", "?"}, Env: []string{"A=1"}, Stdin: []byte("in"), Streams: world.DefaultStreams(),
		Files: []world.File{{Path: "f", Mode: syscall.S_IFREG | 0o600, Data: []byte("data")}},
	}
	if shape := syminput.Concrete(in); shape.Size() != 0 || !reflect.DeepEqual(shape.Input(expr.Witness{}), in) {
		t.Errorf("the input is %+v", shape.Input(expr.Witness{}))
	}
}

func TestErrorsNameTheWordAndTheCause(t *testing.T) {
	opts := syminput.Options{Files: []world.File{{Path: "B", Mode: syscall.S_IFREG}}}
	for words, want := range map[string]string{
		"--sym-arg":                      "--sym-arg: lacks an operand; write --sym-arg N",
		"--sym-args 1 2":                 "--sym-args 1 2: lacks an operand; write --sym-args MIN MAX N",
		"--sym-arg -5":                   "--sym-arg -5: is neither a size nor a template",
		"--sym-arg 99999999999999999999": "N must be a whole number from 0 to 131071",
		"--sym-args 2 1 4":               "MIN is above MAX",
		"--sym-args 0 x 4":               "MAX must be a whole number from 0 to 255",
		"--sym-args 0 255 100000":        "more than 1048576 symbolic bytes",
		"--sym-files 27 1":               "NUM must be a whole number from 0 to 26",
		"--sym-files 2 1":                "the file B is given already",
		"--sym-stdin 1 --sym-stdin 2":    "--sym-stdin 2: standard input is given already",
		`--sym-arg ?\0`:                  "holds a NUL byte",
		`--sym-arg ?\`:                   "ends in a backslash",
		`--sym-arg ?\q`:                  `has the escape "\\q"`,
		`--sym-arg ?\777`:                `has the escape "\\777"`,
		"--charset letters":              "--charset letters: is not a set of bytes",
		"--charset [z-a]":                "is not a valid class",
		"--charset [é]":                  "is not one byte",
		`--charset [\x00]`:               "allows no byte but NUL",
		"--sym-arg \x1b[2J":              `--sym-arg "\x1b[2J"`,
		"--max-fail 17":                  "--max-fail 17: N must be a whole number from 0 to 16",
		"--max-fail 1 --max-fail 1":      "is given already",
		"--sym-stdin unbounded:x":        "LIMIT must be a whole number from 0 to 65536",
		strings.Repeat("word ", 200_000): "Linux allows 2097152",
	} {
		if _, err := syminput.Parse("p", strings.Fields(words), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: error %v, want %q", words, err, want)
		}
	}
}

func TestNamedFilesAndVariables(t *testing.T) {
	shape, err := syminput.Parse("p", nil, syminput.Options{Env: []string{"K=old", "L=1"}, SymEnv: []string{"K:a:?"}, SymFiles: []string{"d/a:b:2"}})
	if err != nil {
		t.Fatal(err)
	}
	in := shape.Input(expr.NewWitness([]byte("xyz")))
	if got, want := fmt.Sprint(in.Env, describe(in)), `[L=1 K=a:z][] <"" d="" d/a:b="xy"`; got != want {
		t.Errorf("the input is %s, want %s", got, want)
	}
	for want, opts := range map[string]syminput.Options{
		"--sym-file f: write NAME:N":    {SymFiles: []string{"f"}},
		"is not a plain path":           {SymFiles: []string{"../f:1"}},
		`"f" is given twice`:            {SymFiles: []string{"f:1", "./f:2"}},
		"--sym-env A=B:1: write NAME:N": {SymEnv: []string{"A=B:1"}},
	} {
		if _, err := syminput.Parse("p", nil, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
