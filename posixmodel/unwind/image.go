package unwind

import (
	"bytes"
	"debug/elf"
	"encoding/binary"

	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

// An image is a module, with its unwind table once that is needed. It takes addresses of the run.
type image struct{ Module }

func (u *unwinder) imageAt(addr uint64) *image {
	for _, m := range u.images {
		for _, s := range m.File.Segments {
			if addr-m.Bias-s.Addr < s.MemSize {
				return m
			}
		}
	}
	return nil
}

// codeAt returns the code from addr on, or nil. It comes from the file, since a core dump leaves code out.
func (m *image) codeAt(addr uint64) []byte {
	if m == nil {
		return nil
	}
	code, base, ok := m.File.Code(addr - m.Bias)
	if !ok {
		return nil
	}
	return code[addr-m.Bias-base:]
}

func (m *image) rowAt(addr uint64) (ehframe.Row, bool) {
	if m.Table == nil {
		m.Table = ehframe.Read(m.File)
	}
	frame := m.Table.Find(addr - m.Bias)
	if frame == nil {
		return ehframe.Row{}, false
	}
	row, err := frame.RowAt(addr - m.Bias)
	return row, err == nil
}

// findVDSO looks for a small ELF image in the memory around addr. It gets no path.
func (u *unwinder) findVDSO(addr uint64) *image {
	const pageSize, maxPages = 4096, 8
	for back := range uint64(maxPages) {
		start := addr&^(pageSize-1) - back*pageSize
		if magic, ok := u.load(start, uint64(len(elf.ELFMAG))); !ok {
			return nil
		} else if uint32(magic) != binary.LittleEndian.Uint32([]byte(elf.ELFMAG)) {
			continue
		}
		data := make([]byte, maxPages*pageSize)
		size, _ := u.memory.ReadAt(data, int64(start))
		file, err := elffile.Parse("vDSO", data[:size])
		if err != nil {
			return nil
		}
		m := &image{Module: Module{File: file, Bias: start - file.Segments[0].Addr}}
		if m.codeAt(addr) == nil {
			return nil
		}
		u.images = append(u.images, m)
		return m
	}
	return nil
}

// leaveSignalFrame returns the interrupted registers, if the frame is the trampoline that a handler
// returns to. That is known by its code, since only glibc's has a table.
func (u *unwinder) leaveSignalFrame(regs *Registers) (interrupted Registers, ok bool) {
	const sigreturn, shortSigreturn = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", "\xb8\x0f\x00\x00\x00\x0f\x05"
	code := u.imageAt(regs[rip]).codeAt(regs[rip])
	if !bytes.HasPrefix(code, []byte(sigreturn)) && !bytes.HasPrefix(code, []byte(shortSigreturn)) {
		return interrupted, false
	}
	const contextOffset = 40 // of struct sigcontext in struct ucontext
	for slot, register := range []int{8, 9, 10, 11, 12, 13, 14, 15, 5, 4, rbp, 3, 1, 0, 2, rsp, rip} {
		if interrupted[register], ok = u.load(regs[rsp]+contextOffset+8*uint64(slot), 8); !ok {
			return interrupted, false
		}
	}
	return interrupted, true
}
