package syminput_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
)

func TestEveryInputOfAShapeFitsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, words := range []string{
		"--sym-args 0 2 2 --sym-args 0 1 10 -x --sym-args 0 2 3",
		"--sym-args 0 2 4 --sym-arg k=?? --sym-args 1 2 1 --sym-stdin unbounded:6",
		"--sym-files 2 3 --sym-stdin a?b? --sym-stdout --max-fail 2",
	} {
		shape := parse(t, words)
		witness, _ := shape.Nearest(shape.First())
		for range 500 {
			draft := shape.Draft(witness)
			draft.Arguments = make([][]byte, random.IntN(6))
			for _, texts := range [][][]byte{draft.Arguments, draft.Texts} {
				for i := range texts {
					texts[i] = []byte("-x=k\xffabcdefgh"[random.IntN(4):][:random.IntN(9)])
				}
			}
			draft.Rechoose(random)
			witness = draft.Fit(random)
			in := shape.Input(witness)
			if nearest, fits := shape.Nearest(in); !fits || !reflect.DeepEqual(shape.Input(nearest), in) {
				t.Fatalf("%s: %+v became %+v", words, in, shape.Input(nearest))
			}
		}
	}
}

func TestAnInputThatDoesNotFitIsCutOrPadded(t *testing.T) {
	in := world.Input{Argv: []string{"p", "long"}, Stdin: []byte("123"), Streams: world.DefaultStreams()}
	for words, want := range map[string]string{
		"--sym-arg 2 --sym-stdin 3": `["lo"] <"123"`,
		"--sym-arg 4 --sym-stdin 2": `["long"] <"12"`,
		"long --sym-stdin 4":        `["long"] <"123d"`,
	} {
		shape := parse(t, words)
		if nearest, fits := shape.Nearest(in); fits || describe(shape.Input(nearest)) != want {
			t.Errorf("%s: %s, fits: %v", words, describe(shape.Input(nearest)), fits)
		}
	}
}

func TestWhereARawInputGoes(t *testing.T) {
	for words, want := range map[string]string{
		"--sym-stdin 1":                   `[] <"raw"`,
		"--sym-files 1 1":                 `[] <"" A="raw"`,
		"A --sym-files 1 1 --sym-stdin ?": `["A"] <"g" A="raw"`,
		"--sym-files 1 1 --sym-stdin 1":   `[] <"raw" A="a"`,
		"--sym-files 2 1":                 "",
		"--sym-arg 3":                     "",
	} {
		if in, err := parse(t, words).WithRaw([]byte("raw")); (err != nil) != (want == "") || err == nil && describe(in) != want {
			t.Errorf("%s: %s, %v", words, describe(in), err)
		}
	}
}
