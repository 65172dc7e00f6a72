package syminput

import (
	"strings"
	"testing"
)

func TestSizesTakeUnits(t *testing.T) {
	for line, want := range map[string]int{
		"--sym-stdin 4k": 4096, "--sym-arg 0x10": 16, "--sym-args 2 2 1KiB": 2048, "--sym-stdin unbounded:1K": 2048, "--sym-stdin 4?": 1, "--sym-stdin 0": 0,
	} {
		if shape, err := Parse("p", strings.Fields(line), Options{}); err != nil || shape.Size() != want {
			t.Errorf("%s: %v, want %d bytes", line, err, want)
		}
	}
	if shape, err := Parse("p", nil, Options{SymFiles: []string{"a:b:1k"}}); err != nil || shape.Size() != 1024 || shape.FileNames()[0] != "a:b" {
		t.Errorf("a file of 1k: %v", err)
	}
	if _, err := Parse("p", []string{"--sym-stdin", "4,096"}, Options{}); err == nil || !strings.Contains(err.Error(), "comma") {
		t.Errorf("4,096: %v", err)
	}
}
