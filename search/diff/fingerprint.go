package diff

import (
	"bytes"
	"context"
	"debug/elf"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/lift/x86"
)

// A hash stands for some code, wherever the linker has put it and what it refers to.
type hash uint64

func (h *hash) add(value uint64) {
	*h = (*h ^ hash(value) + 1) * 0x9e3779b97f4a7c15
	*h ^= *h >> 29
}

func addText[T string | []byte](h *hash, text T) {
	for i := range len(text) {
		h.add(uint64(text[i]))
	}
}

// A function is one of either build, with what tells it from the others.
type function struct {
	*cfg.Function
	blocks   []hash // by position
	code     hash   // of the blocks and their edges
	mentions hash   // of its strings and imports, in any order; zero if it has none
	partner  *function
}

// A listing is the functions of one file, by index.
type listing []*function

// listingOf is incomplete if ctx ends.
func listingOf(ctx context.Context, graph *cfg.Graph) (all listing) {
	for i := 0; i < len(graph.Functions) && ctx.Err() == nil; i++ {
		r := reader{graph, &function{Function: graph.Functions[i]}}
		for _, b := range r.Blocks {
			h := r.hashOf(b)
			r.blocks = append(r.blocks, h)
			r.code.add(uint64(h))
			for _, next := range b.Succs {
				r.code.add(uint64(next.Position))
			}
		}
		all = append(all, r.function)
	}
	return all
}

// A reader hashes one function.
type reader struct {
	graph *cfg.Graph
	*function
}

func (r reader) hashOf(b *cfg.Block) (h hash) {
	r.mention(&h, b.Import)
	if r.Import != "" || strings.HasPrefix(b.Import, "__assert") { // a stub holds its number, and an assertion its line
		r.mention(&h, r.Import)
		return h
	}
	code, _ := r.graph.File.Bytes(b.Addr, b.Size)
	for addr := b.Addr; len(code) > 0; {
		in, err := x86.Decode(code)
		if err != nil {
			break
		}
		if code, addr = code[in.Len:], addr+uint64(in.Len); in.Op == x86asm.NOP {
			continue
		}
		h.add(uint64(in.Op)<<16 | uint64(in.Repeat)<<8 | uint64(in.MemBytes))
		for _, operand := range in.Args {
			r.addOperand(&h, operand, &in, addr)
		}
	}
	return h
}

func (r reader) addOperand(h *hash, operand x86asm.Arg, in *x86.Inst, next uint64) {
	switch operand := operand.(type) {
	case x86asm.Reg:
		h.add(uint64(operand))
	case x86asm.Imm:
		r.addNumber(h, uint64(operand))
	case x86asm.Mem:
		h.add(uint64(operand.Base)<<16 | uint64(operand.Index)<<8 | uint64(operand.Scale))
		addr := next + uint64(int32(operand.Disp))
		switch {
		case operand.Base != x86asm.RIP:
			r.addNumber(h, uint64(operand.Disp))
		case in.Op == x86asm.LEA:
			r.mention(h, r.stringAt(addr))
		default:
			addText(h, r.constantAt(addr, uint64(in.MemBytes)))
		}
	}
}

// addNumber leaves out what may be an address, in a program that lies at a fixed one.
func (r reader) addNumber(h *hash, n uint64) {
	if _, isInFile := segmentAt(r.graph.File, n); isInFile && !r.graph.File.PIE {
		r.mention(h, r.stringAt(n))
	} else {
		h.add(n)
	}
}

func (r reader) mention(h *hash, text string) {
	var own hash
	addText(&own, text)
	h.add(uint64(own))
	r.mentions += own
}

// constantAt returns up to so many bytes of read-only data.
func (r reader) constantAt(addr, most uint64) []byte {
	s, ok := segmentAt(r.graph.File, addr)
	if !ok || s.Flags&elf.PF_W != 0 || addr-s.Addr >= s.FileSize || r.graph.BlockAt(addr) != nil {
		return nil
	}
	data, _ := r.graph.File.Bytes(addr, min(most, s.Addr+s.FileSize-addr))
	return data
}

func (r reader) stringAt(addr uint64) string {
	const longest = 4096
	text, _, isEnded := bytes.Cut(r.constantAt(addr, longest), []byte{0})
	if !isEnded || slices.ContainsFunc(text, func(c byte) bool { return c < '\t' || c > '~' }) {
		return ""
	}
	return string(text)
}

// segmentAt takes in the end of a segment, which code may name too.
func segmentAt(file *elffile.File, addr uint64) (elffile.Segment, bool) {
	for _, s := range file.Segments {
		if addr-s.Addr <= s.MemSize {
			return s, true
		}
	}
	return elffile.Segment{}, false
}
