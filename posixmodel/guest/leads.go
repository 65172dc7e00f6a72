package guest

import (
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/lift/x86"
)

// LeadsTo reports whether direct calls and jumps lead from a function to one that holds any of some addresses of its module.
// It reads only the functions on the way, and needs no graph. isKnown is false if one of them has no unwind record, or cannot be decoded.
func (p *Program) LeadsTo(function machine.Site, addrs []uint64) (leads, isKnown bool) {
	m, entry := p.locate(function)
	if m == nil {
		return false, false
	}
	seen := map[*ehframe.Frame]bool{}
	for waiting := []uint64{entry}; len(waiting) > 0; waiting = waiting[1:] {
		frame := m.unwindTable().Find(waiting[0])
		switch {
		case frame == nil:
			return false, false
		case seen[frame]:
			continue
		case slices.ContainsFunc(addrs, func(addr uint64) bool { return frame.Addr <= addr && addr < frame.End }):
			return true, true
		}
		seen[frame] = true
		exits, ok := m.exitsOf(frame)
		if !ok {
			return false, false
		}
		waiting = append(waiting, exits...)
	}
	return false, true
}

// exitsOf returns where a piece of code calls, jumps or runs on into another.
func (m *Module) exitsOf(frame *ehframe.Frame) (exits []uint64, ok bool) {
	code, base, ok := m.File.Code(frame.Addr)
	runsOn := false
	for addr := frame.Addr; ok && (addr < frame.End || runsOn); {
		if addr >= frame.End && m.unwindTable().Find(addr) != nil {
			return append(exits, addr), true
		}
		in, err := x86.Decode(code[addr-base:])
		if err != nil {
			return nil, false
		}
		if to, isDirect := in.Target(addr); isDirect && (to < frame.Addr || to >= frame.End) {
			exits = append(exits, to)
		}
		switch addr += uint64(in.Len); in.Op {
		case x86asm.NOP:
		case x86asm.RET, x86asm.JMP, x86asm.CALL, x86asm.UD2, x86asm.HLT: // a call at the end does not return
			runsOn = false
		default:
			runsOn = true
		}
	}
	return exits, ok
}
