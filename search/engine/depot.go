package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/checkpoint"
)

// A batch is the records of some states, in a file of the checkpoint or else in Data.
type batch struct {
	File  string `json:"file"`
	Data  []byte `json:"-"`
	Count int    `json:"count"`
}

const batchSize = 4096

// A depot holds the states that are not in memory: those of an earlier run or another process,
// and those that there was no room for. They come back in order, and twins only once they are released.
type depot struct {
	dir            *checkpoint.Dir // if nil, the records stay in memory, at a hundredth of the size of their states
	next           []machine.Record
	batches, twins []batch
	count          int
}

// pack turns records into batches, which are not yet the depot's.
func (d *depot) pack(records []machine.Record) (batches []batch, err error) {
	for chunk := range slices.Chunk(records, batchSize) {
		batches = append(batches, batch{Data: machine.EncodeRecords(chunk), Count: len(chunk)})
	}
	return batches, d.file(batches)
}

// file moves batches from memory to disk. Those that it cannot stay whole.
func (d *depot) file(batches []batch) (err error) {
	for i := range batches {
		if b := &batches[i]; d.dir != nil && b.File == "" {
			if b.File, err = d.dir.Put(b.Data); err != nil {
				return err
			}
			b.Data = nil
		}
	}
	return nil
}

func countOf(batches []batch) (count int) {
	for _, b := range batches {
		count += b.Count
	}
	return count
}

func (d *depot) add(batches, twins []batch) {
	d.batches, d.twins = append(d.batches, batches...), append(d.twins, twins...)
	d.count += countOf(batches) + countOf(twins)
}

// addFirst puts records before all others.
func (d *depot) addFirst(records []machine.Record) {
	if len(records) > 0 {
		d.next, d.count = slices.Concat(records, d.next), d.count+len(records)
	}
}

func (d *depot) hasNext() bool { return len(d.next)+len(d.batches) > 0 }

func (d *depot) releaseTwins() { d.batches, d.twins = append(d.batches, d.twins...), nil }

// take removes at most so many records.
func (d *depot) take(most int) ([]machine.Record, error) {
	for len(d.next) == 0 && len(d.batches) > 0 {
		records, err := d.read(d.batches[0])
		if err != nil {
			return nil, err
		}
		d.next, d.count = records, d.count+len(records)-d.batches[0].Count
		d.batches[0], d.batches = batch{}, d.batches[1:]
	}
	count := min(most, len(d.next))
	taken := d.next[:count:count]
	d.next, d.count = d.next[count:], d.count-count
	return taken, nil
}

func (d *depot) read(b batch) (_ []machine.Record, err error) {
	if b.File != "" {
		if b.Data, err = d.dir.Get(b.File); err != nil {
			return nil, err
		}
		d.dir.Release(b.File)
	}
	return machine.DecodeRecords(b.Data)
}
