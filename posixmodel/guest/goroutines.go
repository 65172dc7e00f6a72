package guest

import (
	"debug/elf"
	"encoding/binary"
	"strings"
)

// startsNoGoroutine reports whether a module is a Go program without cgo in which only the runtime has go statements.
func (m *Module) startsNoGoroutine() bool {
	const call, callSize = 0xe8, 5
	if !m.Debug.IsGo() {
		return false
	}
	newproc, ok := m.Debug.GoFunction("runtime.newproc")
	if _, hasCgo := m.Debug.GoFunction("crosscall2"); !ok || hasCgo {
		return false
	}
	for _, segment := range m.File.Segments {
		code, _ := m.File.Bytes(segment.Addr, segment.FileSize)
		for i := 0; segment.Flags&elf.PF_X != 0 && i+callSize <= len(code); i++ {
			addr := segment.Addr + uint64(i)
			isGoStatement := code[i] == call && addr+callSize+uint64(int32(binary.LittleEndian.Uint32(code[i+1:]))) == newproc
			if isGoStatement && !strings.HasPrefix(m.Debug.Describe(addr), "runtime.") {
				return false
			}
		}
	}
	return true
}
