package fuzztest

import (
	"bytes"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"testing"
)

// Bounded fails the test if read allocates out of proportion to an input of so many bytes. Garbage counts too, so most
// quadratic loops show. Allocation is counted for the whole process: no other test may run meanwhile.
func Bounded(t testing.TB, size int, read func()) {
	t.Helper()
	const fixed, perByte = 32 << 20, 1024
	before := allocated()
	read()
	if used := allocated() - before; used > fixed+perByte*uint64(size) {
		t.Fatalf("reading %d bytes allocated %d MiB", size, used>>20)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// An edit is three bytes of place, one of kind, and a value.
const editSize = 5

// Damage fuzzes check with damaged copies of some files, and holds it to Bounded. The fuzzer's input is a list
// of edits and a cut, not the file: an inserted byte would upset all its offsets, and a finding stays a line of text.
func Damage(f *testing.F, originals [][]byte, check func(t *testing.T, which int, data []byte)) {
	const seeds = 12
	random := rand.NewChaCha8([32]byte{})
	places := make([][]int, len(originals))
	for which, original := range originals {
		places[which] = nearData(original)
		for count := range seeds {
			edits := make([]byte, count*editSize)
			_, _ = random.Read(edits) // it cannot fail
			f.Add(uint8(which), edits, uint32(0))
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, edits []byte, cut uint32) {
		which := int(choice) % len(originals)
		data := bytes.Clone(originals[which])
		for ; len(edits) >= editSize; edits = edits[editSize:] {
			place := int(edits[0]) | int(edits[1])<<8 | int(edits[2])<<16
			edit(data[places[which][place%len(places[which])]:], edits[3], edits[4])
		}
		data = data[:len(data)-int(cut)%len(data)]
		Bounded(t, len(data), func() { check(t, which, data) })
	})
}

// nearData returns the offsets that are not deep in padding.
func nearData(data []byte) (offsets []int) {
	const lineSize = 32
	for offset := range data {
		line := data[offset-offset%lineSize:]
		if slices.Max(line[:min(len(line), lineSize)]) != 0 {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

// edit adds to a byte, or fills from one to eight.
func edit(data []byte, kind, value byte) {
	if kind&1 != 0 {
		data[0] += value
		return
	}
	for i := range min(len(data), 1<<(kind>>1&3)) {
		data[i] = value
	}
}
