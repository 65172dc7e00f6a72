package heuristic

import (
	"github.com/binexec/binexec/lift/ir"
)

// live holds, for each register and byte, the goals that its present value bears on.
type live struct {
	registers [ir.NumRegs]goals
	memory    map[location]*[8]goals
}

func (l *live) read(addr, size uint64, need goals) {
	for word := addr &^ 7; word < addr+size; word += 8 {
		bytes := l.memory[location(word)]
		if bytes == nil {
			bytes = new([8]goals)
			l.memory[location(word)] = bytes
		}
		for at := max(addr, word); at < min(addr+size, word+8); at++ {
			bytes[at%8] |= need
		}
	}
}

// overwrite returns the goals that the written bytes bear on. What they held before bears on none.
func (l *live) overwrite(addr, size uint64) (written goals) {
	for word := addr &^ 7; word < addr+size; word += 8 {
		bytes := l.memory[location(word)]
		if bytes == nil {
			continue
		}
		for at := max(addr, word); at < min(addr+size, word+8); at++ {
			written, bytes[at%8] = written|bytes[at%8], 0
		}
		if *bytes == [8]goals{} {
			delete(l.memory, location(word))
		}
	}
	return written
}

func (l *live) addTo(p *point) {
	for r, g := range l.registers {
		if g != 0 {
			p.note(location(r), 0xff, g)
		}
	}
	for word, bytes := range l.memory {
		var mask uint8
		var all goals
		for i, g := range bytes {
			if g != 0 {
				mask, all = mask|1<<i, all|g
			}
		}
		p.note(word, mask, all)
	}
}
