package coverage

import (
	"fmt"
	"reflect"
	"testing"
)

func twoBlocks() []byte {
	return fmt.Appendf(nil, drcovHeading+"Columns: id\n0\n1\nBB Table: 2 bbs\n\x10\x20\x00\x00\x05\x00\x01\x00\x0a\x00\x00\x00\x01\x00\x00\x00", 2)
}

func TestADrcovFileIsReadWholeOrNotAtAll(t *testing.T) {
	data := twoBlocks()
	if got, err := ParseDrcov(data); err != nil || !reflect.DeepEqual(got, [][]uint32{{10}, {0x2010}}) {
		t.Errorf("got %v, %v", got, err)
	}
	for size := range data {
		if _, err := ParseDrcov(data[:size]); err == nil {
			t.Errorf("the first %d bytes were read", size)
		}
	}
}

func FuzzDrcov(f *testing.F) {
	f.Add(twoBlocks())
	f.Fuzz(func(t *testing.T, data []byte) {
		modules, _ := ParseDrcov(data)
		blocks := 0
		for _, offsets := range modules {
			blocks += len(offsets)
		}
		if blocks*drcovEntrySize > len(data) {
			t.Errorf("%d blocks from %d bytes", blocks, len(data))
		}
	})
}
