package testcase

import (
	"bytes"
	"fmt"
)

// A zeroRun is a stretch of a file that its data in case.json leaves out, so that a sparse file stays small.
type zeroRun struct {
	At    uint32 `json:"at"` // in the whole file
	Count uint32 `json:"count"`
}

// cutZeros takes the long runs of zeros out of data.
func cutZeros(data []byte) (rest []byte, runs []zeroRun) {
	var shortest [64]byte
	for at := 0; ; {
		before, _, found := bytes.Cut(data[at:], shortest[:])
		if rest = append(rest, before...); !found {
			return rest, runs
		}
		start := at + len(before)
		at = len(data) - len(bytes.TrimLeft(data[start:], "\x00"))
		runs = append(runs, zeroRun{uint32(start), uint32(at - start)})
	}
}

// insertZeros undoes cutZeros.
func insertZeros(rest []byte, runs []zeroRun) (data []byte, err error) {
	for _, run := range runs {
		between := int(run.At) - len(data)
		if between < 0 || between > len(rest) {
			return nil, fmt.Errorf("the zeros at %d are out of order, or beyond its data", run.At)
		}
		data = append(append(data, rest[:between]...), make([]byte, run.Count)...)
		rest = rest[between:]
	}
	return append(data, rest...), nil
}

func countZeros(entries []fileJSON) (count int64) {
	for _, entry := range entries {
		for _, run := range entry.Zeros {
			count += int64(run.Count)
		}
	}
	return count
}
