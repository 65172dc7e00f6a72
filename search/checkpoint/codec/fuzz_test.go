package codec

import (
	"bytes"
	"encoding/gob"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/binexec/binexec/testbins/support/fuzztest"
)

// FuzzUnpack also puts its input under right checksums, which would else stop all damage.
func FuzzUnpack(f *testing.F) {
	const label Label = "value, format 1"
	type value struct {
		Blobs [][]byte
		Known map[[2]byte]int
		Parts []struct{ Name string }
	}
	sample := value{[][]byte{{1}, nil}, map[[2]byte]int{{1, 2}: 3}, []struct{ Name string }{{"a"}}}
	var plain bytes.Buffer
	if err := gob.NewEncoder(&plain).Encode(sample); err != nil {
		f.Fatal(err)
	}
	f.Add(plain.Bytes())
	f.Add(label.Pack(sample)[len(label)+1:])
	f.Fuzz(func(t *testing.T, data []byte) {
		wrapped := bytes.NewBufferString(string(label) + "\n")
		w := s2.NewWriter(wrapped, s2.WriterConcurrency(1), s2.WriterBlockSize(4096))
		if _, err := w.Write(data); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		for _, packed := range [][]byte{wrapped.Bytes(), append([]byte(label+"\n"), data...)} {
			fuzztest.Bounded(t, len(packed), func() {
				var got value
				if label.Unpack(packed, &got) == nil && label.Unpack(label.Pack(got), new(value)) != nil {
					t.Errorf("%+v cannot be packed again", got)
				}
			})
		}
	})
}
