package repro

import (
	"bytes"
	"slices"
	"testing"
)

func TestTheLikelyEndsOfABufferIncludeTheOneBeforeAStalePointer(t *testing.T) {
	if ends := likelyEnds([]byte("1e19\x38\x7f\x00\x00\xb0\xd5")); !slices.Contains(ends, 4) {
		t.Errorf("got %v", ends)
	}
}

func TestABufferFromTheMiddleOfAPatternIsRepeatedFromThePatternsStart(t *testing.T) {
	whole := bytes.Repeat([]byte(`{"a":`), 1000)
	isWhole := func(data []byte) bool { return bytes.HasPrefix(data, whole) }
	if !slices.ContainsFunc(slices.Collect(repetitions(whole[37:101], 2*len(whole))), isWhole) {
		t.Error("no repetition starts as the input did")
	}
}
