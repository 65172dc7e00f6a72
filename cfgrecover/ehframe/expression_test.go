package ehframe

import "testing"

func TestExpressions(t *testing.T) {
	// The linker's rule for a PLT entry, which has pushed a word from its byte 11 on.
	const plt = "\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"
	load := func(addr, _ uint64) (uint64, bool) { return addr + 1, addr >= 0x100 }
	for _, c := range []struct {
		name, code string
		pc, want   uint64
		ok         bool
	}{
		{"before a PLT entry's push", plt, 0x1036, 0x1008, true},
		{"after it", plt, 0x103b, 0x1010, true},
		{"a load", "\x77\x78\x06", 0, 0xff9, true},
		{"a signed constant", "\x0b\xfe\xff\x19", 0, 2, true},
		{"a rotation", "\x31\x32\x34\x17\x1c\x1e", 0, ^uint64(3), true},
		{"a branch", "\x35\x31\x28\x01\x00\x36", 0, 5, true},
		{"an unmapped load", "\x30\x06", 0, 0, false},
		{"a division by zero", "\x31\x30\x1b", 0, 0, false},
		{"an empty stack", "\x31\x22", 0, 0, false},
		{"an endless loop", "\x2f\xfd\xff", 0, 0, false},
	} {
		regs := [NumRegisters]uint64{RSP: 0x1000, ReturnAddress: c.pc}
		if got, ok := Evaluate([]byte(c.code), &regs, load); ok != c.ok || ok && got != c.want {
			t.Errorf("%s: got %#x, %v", c.name, got, ok)
		}
	}
}
