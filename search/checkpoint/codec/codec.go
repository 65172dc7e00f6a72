// Package codec packs a value for another process, or for a later run: compressed, with
// checksums, and under a label that says what it is. Strings need not be UTF-8.
package codec

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"
)

const (
	blockSize = 256 << 10
	maxSize   = 1 << 30 // once unpacked
)

// A Label names a type of value and the version of its layout, such as "task of seeds, format 1".
type Label string

// Pack returns the bytes of a value, whose type must be one that gob can encode.
func (l Label) Pack(value any) []byte {
	out := bytes.NewBufferString(string(l) + "\n")
	compressor := s2.NewWriter(out, s2.WriterConcurrency(1), s2.WriterBlockSize(blockSize))
	if err := gob.NewEncoder(compressor).Encode(value); err != nil {
		panic(err) // the type is at fault, whatever the input
	}
	_ = compressor.Close() // a buffer takes all
	return out.Bytes()
}

// Unpack fills in what value points to. The caller must still check the fields.
func (l Label) Unpack(data []byte, value any) error {
	packed, ok := bytes.CutPrefix(data, []byte(l+"\n"))
	if !ok {
		return fmt.Errorf("the data is no %s; it may be from another version of binexec", l)
	}
	stream := &io.LimitedReader{R: s2.NewReader(bytes.NewReader(packed), s2.ReaderMaxBlockSize(blockSize)), N: maxSize}
	if err := gob.NewDecoder(stream).Decode(value); err != nil && stream.N == 0 {
		return fmt.Errorf("the %s unpacks to more than the limit of %d GiB", l, maxSize>>30)
	} else if err != nil {
		return fmt.Errorf("the %s is damaged: %w", l, err)
	}
	return nil
}
