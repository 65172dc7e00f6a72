package coredump

import (
	"bytes"
	"encoding/binary"
	"io"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheProcessorOfACore(t *testing.T) {
	for components, lacks := range map[uint64]bool{3: true, 7: false, 0x2e7: false, 0: false} {
		area := make([]byte, 576)
		binary.LittleEndian.PutUint64(area[464:], components)
		note, _ := binary.Append(nil, binary.LittleEndian, [3]uint32{6, uint32(len(area)), unix.NT_X86_XSTATE})
		note = append(append(note, "LINUX\x00\x00\x00"...), area...)
		r := noteReader{Dump: new(Dump)}
		if r.read(io.NewSectionReader(bytes.NewReader(note), 0, int64(len(note)))); r.LacksAVX != lacks {
			t.Errorf("XCR0 %#x: LacksAVX is %t", components, r.LacksAVX)
		}
	}
}
