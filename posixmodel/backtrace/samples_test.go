package backtrace

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the readings in testdata")

// A sample is a file of testdata: a tool's report, this line, and how it is to be read.
const readingMark = "-- reading --\n"

type sample struct{ path, text, reading string }

func samples(t testing.TB) (all []sample) {
	paths, _ := filepath.Glob("testdata/*.txt")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text, reading, _ := strings.Cut(string(data), readingMark)
		all = append(all, sample{path, text, reading})
	}
	if len(all) == 0 {
		t.Fatal("there are no samples")
	}
	return all
}

func readingOf(text string) string {
	r, err := Parse(text, "bug")
	if err != nil {
		return err.Error() + "\n"
	}
	reading := fmt.Sprintf("event %q, signal %s\n", r.Event, strings.ReplaceAll(summary(r), " \n", "\n"))
	if r.Access != (Access{}) {
		reading += fmt.Sprintf("%+v\n", r.Access)
	}
	if f := r.Frames[0]; f.CodeStart != 0 {
		reading += fmt.Sprintf("code from %x: %x\n", f.CodeStart, f.Code)
	}
	return reading
}

func TestSamplesAreReadBehindAnyMargin(t *testing.T) {
	margins := []string{
		"", "> ", "Jan 02 06:55:01 host sh[812]: ", "2027-01-02T06:55:01+0000 host kernel: ", "Sat 2027-01-02 06:55:01 UTC host a.out[1]: ",
		"[  925.370280] host sh[812]: ", "2027-01-02T06:55:01.1234567Z ", "web-1  | ",
	}
	for _, s := range samples(t) {
		if *update {
			s.reading = readingOf(s.text)
			if err := os.WriteFile(s.path, []byte(s.text+readingMark+s.reading), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		for _, margin := range margins {
			if got := readingOf(strings.ReplaceAll("\n"+s.text, "\n", "\r\n"+margin)); got != s.reading {
				t.Errorf("%s behind %q: got\n%swant\n%s", s.path, margin, got, s.reading)
			}
		}
	}
}
