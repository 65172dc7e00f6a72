package coredump

import (
	"bufio"
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/posixmodel/unwind"
	"github.com/binexec/binexec/posixmodel/world"
)

const (
	noteAuxv    = 6
	noteFiles   = 0x46494c45
	noteSignal  = 0x53494749 // NT_SIGINFO
	maxNoteSize = 16 << 20
	maxNotes    = 1 << 30 // bytes in all
)

// Keys of the auxiliary vector.
const (
	atBase     = 7
	atEntry    = 9
	atPlatform = 15
	atRandom   = 25
	atExecFn   = 31
)

// A mapping is a part of a file in the process's memory.
type mapping struct {
	addr, end, offset uint64
	path              string
}

func word(data []byte, index int) uint64 { return binary.LittleEndian.Uint64(data[8*index:]) }

// eachNote visits notes up to the first one that is cut or damaged.
func eachNote(r io.Reader, visit func(owner string, kind elf.NType, data []byte)) {
	pad := func(n uint32) int64 { return (int64(n) + 3) &^ 3 }
	var body bytes.Buffer
	for {
		var h struct{ NameSize, Size, Kind uint32 }
		if binary.Read(r, binary.LittleEndian, &h) != nil || h.NameSize == 0 || pad(h.NameSize)+pad(h.Size) > maxNoteSize {
			return
		}
		body.Reset()
		if _, err := io.CopyN(&body, r, pad(h.NameSize)+pad(h.Size)); err != nil {
			return
		}
		visit(cString(body.Bytes()[:h.NameSize]), elf.NType(h.Kind), body.Bytes()[pad(h.NameSize):][:h.Size])
	}
}

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}

type noteReader struct {
	*Dump
	threads int
	byGDB   bool
	pid     int
	info    []byte // the faulting thread's siginfo_t
}

func (r *noteReader) read(notes *io.SectionReader) {
	eachNote(bufio.NewReaderSize(notes, int(min(notes.Size(), pageSize))), func(owner string, kind elf.NType, data []byte) {
		r.byGDB = r.byGDB || owner == "GDB"
		if owner == "LINUX" && kind == unix.NT_X86_XSTATE {
			r.readComponents(data)
		}
		if owner != "CORE" {
			return
		}
		switch kind {
		case elf.NT_PRSTATUS:
			r.readThread(data)
		case elf.NT_PRPSINFO:
			const pidOffset, commandOffset = 24, 56
			if len(data) >= commandOffset {
				r.pid = int(binary.LittleEndian.Uint32(data[pidOffset:]))
			}
			r.command = cString(data[min(commandOffset, len(data)):])
		case noteSignal:
			if r.threads == 1 {
				r.info = slices.Clone(data)
			}
		case noteAuxv:
			r.auxv = make(map[uint64]uint64)
			for ; len(data) >= 16; data = data[16:] {
				r.auxv[word(data, 0)] = word(data, 1)
			}
		case noteFiles:
			r.mappings = parseMappings(data)
		}
	})
}

// readComponents reads XCR0, which Linux and gdb keep in an unused part of the area of xsave.
func (r *noteReader) readComponents(area []byte) {
	const offset, sse, avx = 464, 2, 4
	if len(area) >= offset+8 {
		r.LacksAVX = binary.LittleEndian.Uint64(area[offset:])&(sse|avx) == sse
	}
}

// readThread reads a struct elf_prstatus. The kernel and gdb both put the faulting thread first.
func (r *noteReader) readThread(status []byte) {
	const size, signalOffset, registersOffset = 336, 12, 112
	if len(status) != size {
		return
	}
	if r.threads++; r.threads > 1 {
		return
	}
	r.Signal = int(binary.LittleEndian.Uint16(status[signalOffset:]))
	var regs unix.PtraceRegs
	_, _ = binary.Decode(status[registersOffset:], binary.LittleEndian, &regs) // they fit
	r.regs = unwind.FromPtrace(&regs)
}

// settleSignal forgets the signals by which a debugger stops a healthy process.
func (r *noteReader) settleSignal() {
	signal := syscall.Signal(r.Signal)
	if r.Signal > world.MaxSignal || signal == syscall.SIGSTOP || signal == syscall.SIGINT || signal == syscall.SIGTRAP && r.byGDB {
		r.Signal = 0
	}
	r.readSignalInfo()
}

// readSignalInfo learns where the signal came from. After its code, a siginfo_t has an address or a sender.
func (r *noteReader) readSignalInfo() {
	const byKill, byQueue, byThreadKill, unmapped, forbidden = 0, -1, -6, 1, 2
	if len(r.info) < 24 || int(int32(word(r.info, 0))) != r.Signal {
		return
	}
	switch code, detail := int32(word(r.info, 1)), word(r.info, 2); code {
	case unmapped, forbidden:
		r.fault = &detail
	case byKill, byQueue, byThreadKill:
		if sender := int(int32(detail)); sender != r.pid && r.pid != 0 {
			r.Sender = sender
		}
	}
}

// parseMappings reads an NT_FILE note: a count, a page size, the ranges, and then their paths.
func parseMappings(data []byte) []mapping {
	if len(data) < 16 || word(data, 0) > uint64(len(data)-16)/24 {
		return nil
	}
	count, pageSize := int(word(data, 0)), word(data, 1)
	paths := string(data[16+24*count:])
	mappings := make([]mapping, count)
	for i := range mappings {
		m := &mappings[i]
		m.addr, m.end, m.offset = word(data, 2+3*i), word(data, 3+3*i), word(data, 4+3*i)*pageSize
		m.path, paths, _ = strings.Cut(paths, "\x00")
	}
	// With kernel.core_sort_vma they come in the order of their sizes.
	slices.SortStableFunc(mappings, func(a, b mapping) int { return cmp.Compare(a.addr, b.addr) })
	return mappings
}

func (d *Dump) stackPointer() uint64 { return d.regs[ehframe.RSP] }
