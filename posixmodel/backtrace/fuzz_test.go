package backtrace

import (
	"testing"

	"github.com/binexec/binexec/testbins/support/fuzztest"
)

func FuzzParse(f *testing.F) {
	for _, example := range examples() {
		f.Add(example[0])
	}
	for _, sample := range samples(f) {
		f.Add(sample.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var report *Report
		var err error
		if fuzztest.Bounded(t, len(text), func() { report, err = Parse(text, "bug") }); err != nil {
			return
		}
		if len(report.Frames) == 0 {
			t.Fatal("there are no frames and no error")
		}
		for i, frame := range report.Frames {
			if frame.Line < 0 || frame.Number < 0 || i > 0 && frame.Number <= report.Frames[i-1].Number {
				t.Fatalf("the frames are out of order: %+v", report.Frames)
			}
		}
	})
}
