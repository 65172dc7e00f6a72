package redundant

import "github.com/binexec/binexec/lift/uop"

// A sieve holds at least the places of some tests. Most writes meet none, and it saves looking.
type sieve struct {
	regs  uop.RegSet
	words [8]uint64
}

func (s *sieve) bit(addr uint64) (*uint64, uint64) {
	return &s.words[addr/wordSize/64%uint64(len(s.words))], 1 << (addr / wordSize % 64)
}

func (s *sieve) add(p place) {
	if p.size == 0 {
		s.regs.Add(p.reg)
		return
	}
	for _, addr := range [...]uint64{p.addr, p.addr + p.size - 1} {
		bits, bit := s.bit(addr)
		*bits |= bit
	}
}

func (s *sieve) mayMeet(p place) bool {
	if p.size == 0 {
		return s.regs.Has(p.reg)
	}
	first, firstBit := s.bit(p.addr)
	last, lastBit := s.bit(p.addr + p.size - 1)
	return p.size > wordSize || *first&firstBit != 0 || *last&lastBit != 0
}
