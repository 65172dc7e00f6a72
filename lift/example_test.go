package lift_test

import (
	"fmt"

	"github.com/binexec/binexec/lift"
)

// Lift a function, block by block. For code in a file, see cfgrecover's Graph.Code.
func ExampleLift() {
	const base = 0x1000
	code := []byte{ // void raise_to(unsigned long *p, unsigned long least) { if (*p < least) *p = least; }
		0x48, 0x39, 0x37,
		0x73, 0x03,
		0x48, 0x89, 0x37,
		0xc3,
	}
	disassemble := func(addr uint64) string {
		text, _ := lift.Disassemble(code[addr-base:], addr)
		return text
	}
	for addr := uint64(base); addr < base+uint64(len(code)); {
		block := lift.Lift(code, base, addr, lift.Options{})
		fmt.Print(block.Listing(disassemble))
		addr = block.End
	}
	// Output:
	// cmp qword ptr [rdi], rsi
	//     t0:64 = rdi
	//     t1:64 = [t0]
	//     t2:64 = rsi
	//     flags.op = 0x340
	//     flags.a = t1
	//     flags.b = t2
	// jnb 0x1008
	//     t7:1 = ult t1, t2
	//     t8:1 = not t7
	//     branch 0x1008 if t8, else 0x1005
	// mov qword ptr [rdi], rsi
	//     t0:64 = rsi
	//     t1:64 = rdi
	//     [t1]:64 = t0
	// ret
	//     t3:64 = rsp
	//     t4:64 = [t3]
	//     t6:64 = add t3, 0x8
	//     rsp = t6
	//     return t4
}

// Find what an instruction reads and writes.
func ExampleStmt() {
	code := []byte{0x48, 0xa5, 0xc3} // movsq; ret
	block := lift.Lift(code, 0, 0, lift.Options{StopBefore: func(uint64) bool { return true }})
	for _, s := range block.Stmts {
		switch s.Kind {
		case lift.Get:
			fmt.Println("reads", s.Reg)
		case lift.Put:
			fmt.Println("writes", s.Reg)
		case lift.Load:
			fmt.Println("loads", s.Width, "bits")
		case lift.Store:
			fmt.Println("stores", s.Width, "bits")
		}
	}
	// Unordered output:
	// reads rsi
	// reads rdi
	// reads df
	// loads 64 bits
	// stores 64 bits
	// writes rsi
	// writes rdi
}
