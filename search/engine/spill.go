package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/checkpoint"
)

// A chunk is the records of some states, in a file of the checkpoint or else in Data.
type chunk struct {
	File  string `json:"file"`
	Data  []byte `json:"-"`
	Count int    `json:"count"`
}

const chunkSize = 4096

// A spillStore holds the states that are not in memory: those of an earlier run or another process,
// and those that there was no room for. They come back in order, and exact states only once they are released.
type spillStore struct {
	dir           *checkpoint.Dir // if nil, the records stay in memory, at a hundredth of the size of their states
	next          []machine.Record
	chunks, exact []chunk
	count         int
}

// pack turns records into chunks, which are not yet the spill store's.
func (d *spillStore) pack(records []machine.Record) (chunks []chunk, err error) {
	for some := range slices.Chunk(records, chunkSize) {
		chunks = append(chunks, chunk{Data: machine.EncodeRecords(some), Count: len(some)})
	}
	return chunks, d.file(chunks)
}

// file moves chunks from memory to disk. Those that it cannot stay whole.
func (d *spillStore) file(chunks []chunk) (err error) {
	for i := range chunks {
		if b := &chunks[i]; d.dir != nil && b.File == "" {
			if b.File, err = d.dir.Put(b.Data); err != nil {
				return err
			}
			b.Data = nil
		}
	}
	return nil
}

func countOf(chunks []chunk) (count int) {
	for _, b := range chunks {
		count += b.Count
	}
	return count
}

func (d *spillStore) add(chunks, exact []chunk) {
	d.chunks, d.exact = append(d.chunks, chunks...), append(d.exact, exact...)
	d.count += countOf(chunks) + countOf(exact)
}

// addFirst puts records before all others.
func (d *spillStore) addFirst(records []machine.Record) {
	if len(records) > 0 {
		d.next, d.count = slices.Concat(records, d.next), d.count+len(records)
	}
}

func (d *spillStore) hasNext() bool { return len(d.next)+len(d.chunks) > 0 }

func (d *spillStore) releaseExact() { d.chunks, d.exact = append(d.chunks, d.exact...), nil }

// take removes at most so many records.
func (d *spillStore) take(most int) ([]machine.Record, error) {
	for len(d.next) == 0 && len(d.chunks) > 0 {
		records, err := d.read(d.chunks[0])
		if err != nil {
			return nil, err
		}
		d.next, d.count = records, d.count+len(records)-d.chunks[0].Count
		d.chunks[0], d.chunks = chunk{}, d.chunks[1:]
	}
	count := min(most, len(d.next))
	taken := d.next[:count:count]
	d.next, d.count = d.next[count:], d.count-count
	return taken, nil
}

func (d *spillStore) read(b chunk) (_ []machine.Record, err error) {
	if b.File != "" {
		if b.Data, err = d.dir.Get(b.File); err != nil {
			return nil, err
		}
		d.dir.Release(b.File)
	}
	return machine.DecodeRecords(b.Data)
}
