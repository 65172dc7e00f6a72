package codec

import (
	"slices"
	"testing"
)

func TestAPackedValueComesBackWholeOrNotAtAll(t *testing.T) {
	const label Label = "list, format 1"
	want := []string{"plain", "not \xff UTF-8", ""}
	data := label.Pack(want)
	var got []string
	if err := label.Unpack(data, &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if Label("list, format 2").Unpack(data, &got) == nil {
		t.Error("another format was read")
	}
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 4
		if label.Unpack(data[:i], &got) == nil || label.Unpack(flipped, &got) == nil {
			t.Errorf("damage at byte %d went unnoticed", i)
		}
	}
}
