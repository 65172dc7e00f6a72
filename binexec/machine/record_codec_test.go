package machine

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
)

// relatives returns records that each branch off an earlier one.
func relatives(random *rand.Rand, count int) []Record {
	records := []Record{{witness: expr.NewWitness(make([]byte, random.IntN(3000)+1))}}
	for len(records) < count {
		r := records[random.IntN(len(records))]
		r.log = r.log.prefix(max(0, r.log.len()-random.IntN(2)))
		for range random.IntN(5) {
			value := []uint64{0, 1, 2, random.Uint64()}[random.IntN(4)]
			r.log = r.log.then(choice{value, decisionKind(random.IntN(int(decisionKinds))), random.IntN(2) == 0, uint8(random.Uint32())})
			r.witness = r.witness.With(uint32(random.IntN(r.witness.Len())), byte(random.Uint32()))
		}
		r.instructions, r.pending, r.exact = random.Uint64N(1<<40), random.IntN(2) == 0, random.IntN(2) == 0
		records = append(records, r)
	}
	return records
}

func isSameRecord(a, b Record) bool {
	return slices.Equal(a.log.after(0, nil), b.log.after(0, nil)) && bytes.Equal(a.witness.Bytes(), b.witness.Bytes()) &&
		a.instructions == b.instructions && a.pending == b.pending && a.exact == b.exact
}

func TestRecordsComeBackAsTheyWere(t *testing.T) {
	for seed := range uint64(30) {
		records := relatives(rand.New(rand.NewPCG(seed, 0)), 100)
		got, err := DecodeRecords(EncodeRecords(records))
		if err != nil || !slices.EqualFunc(got, records, isSameRecord) {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func FuzzDecodeRecords(f *testing.F) {
	whole := EncodeRecords(relatives(rand.New(rand.NewPCG(1, 1)), 8))
	f.Add(whole)
	f.Add(whole[:len(whole)-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		records, err := DecodeRecords(data)
		if err != nil {
			return
		}
		if again, err := DecodeRecords(EncodeRecords(records)); err != nil || !slices.EqualFunc(again, records, isSameRecord) {
			t.Errorf("what was read does not survive being written: %v", err)
		}
	})
}
