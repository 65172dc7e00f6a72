package machine

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/binexec/binexec/binexec/expr"
)

// The bits of a record's first byte.
const (
	isPending = 1 << iota
	isExact
	hasWholeWitness
)

// The bits of a choice's first byte, above its kind.
const (
	choiceIsOther = 4 << iota
	choiceIsOne
	choiceHasValue
)

// EncodeRecords writes each record as its difference from the one before, so relatives in a row take a few bytes each.
func EncodeRecords(records []Record) []byte {
	var data []byte
	var previous Record
	var choices []choice
	var changed []uint32
	for _, r := range records {
		changed = changed[:0]
		for id := range r.witness.Differences(previous.witness) {
			changed = append(changed, id)
		}
		isWhole := r.witness.Len() != previous.witness.Len() || len(changed) > r.witness.Len()/2
		data = append(data, flag(r.pending, isPending)|flag(r.exact, isExact)|flag(isWhole, hasWholeWitness))
		data = binary.AppendUvarint(data, r.instructions)
		if isWhole {
			data = append(binary.AppendUvarint(data, uint64(r.witness.Len())), r.witness.Bytes()...)
		} else {
			data = binary.AppendUvarint(data, uint64(len(changed)))
			for _, id := range changed {
				data = append(binary.AppendUvarint(data, uint64(id)), r.witness.Byte(id))
			}
		}
		shared := r.log.shared(previous.log)
		choices = r.log.after(shared, choices)
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(previous.log.len()-shared)), uint64(len(choices)))
		for _, c := range choices {
			data = append(data, byte(c.kind)|flag(c.other, choiceIsOther)|flag(c.value == 1, choiceIsOne)|flag(c.value > 1, choiceHasValue), c.site)
			if c.value > 1 {
				data = binary.AppendUvarint(data, c.value)
			}
		}
		previous = r
	}
	return data
}

func flag(isSet bool, bit byte) byte {
	if isSet {
		return bit
	}
	return 0
}

// DecodeRecords reads what EncodeRecords wrote.
func DecodeRecords(data []byte) (records []Record, err error) {
	in := recordReader{rest: data}
	for r := (Record{}); len(in.rest) > 0; records = append(records, r) {
		flags := in.byte()
		r.pending, r.exact, r.instructions = flags&isPending != 0, flags&isExact != 0, in.number(math.MaxInt64/4)
		if r.witness = in.witness(r.witness, flags&hasWholeWitness != 0); !in.failed {
			r.log = in.log(r.log)
		}
		if in.failed {
			return nil, errors.New("the saved states are damaged")
		}
	}
	return records, nil
}

// A recordReader returns zeros once it has failed.
type recordReader struct {
	rest   []byte
	failed bool
}

func (in *recordReader) byte() byte {
	if in.failed = in.failed || len(in.rest) == 0; in.failed {
		return 0
	}
	b := in.rest[0]
	in.rest = in.rest[1:]
	return b
}

func (in *recordReader) number(most uint64) uint64 {
	value, size := binary.Uvarint(in.rest)
	if in.failed = in.failed || size <= 0 || value > most; in.failed {
		return 0
	}
	in.rest = in.rest[size:]
	return value
}

// count reads the number of some items that follow, and take at least a byte each.
func (in *recordReader) count() int {
	count := in.number(math.MaxUint32)
	if in.failed = in.failed || count > uint64(len(in.rest)); in.failed {
		return 0
	}
	return int(count)
}

func (in *recordReader) witness(w expr.Witness, isWhole bool) expr.Witness {
	count := in.count()
	if isWhole {
		w, in.rest = expr.NewWitness(in.rest[:count]), in.rest[count:]
		return w
	}
	for range count {
		id, value := in.number(math.MaxUint32), in.byte()
		if in.failed = in.failed || id >= uint64(w.Len()); in.failed {
			break
		}
		w = w.With(uint32(id), value)
	}
	return w
}

func (in *recordReader) log(log *decision) *decision {
	log = log.prefix(log.len() - int(in.number(uint64(log.len()))))
	for range in.count() {
		flags := in.byte()
		c := choice{kind: decisionKind(flags % choiceIsOther), other: flags&choiceIsOther != 0, site: in.byte()}
		if flags&choiceHasValue != 0 {
			c.value = in.number(math.MaxUint64)
		} else if flags&choiceIsOne != 0 {
			c.value = 1
		}
		in.failed = in.failed || c.kind >= decisionKinds
		log = log.then(c)
	}
	return log
}
