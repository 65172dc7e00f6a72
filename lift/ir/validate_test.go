package ir

import (
	"testing"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

func TestValidateRejectsBrokenBlocks(t *testing.T) {
	load, store := Stmt{Kind: Load, Width: 8}, Stmt{Kind: Store, Width: 64}
	get, put := Stmt{Kind: Get, Width: 64, Reg: RCX}, Stmt{Kind: Put, Reg: RCX}
	blockOf := func(stmts ...Stmt) *Block {
		return &Block{Insts: []uint64{0}, Stmts: append([]Stmt{{Kind: Get, Width: 64}}, stmts...)}
	}
	if err := blockOf(get, load, store, put).Validate(); err != nil {
		t.Fatal(err)
	}
	for name, block := range map[string]*Block{
		"no instruction":          {},
		"load after store":        blockOf(store, load),
		"store after put":         blockOf(put, store),
		"get after put":           blockOf(put, get),
		"later operand":           blockOf(Stmt{Kind: Put, Args: [4]Value{1}}),
		"operand without a value": blockOf(store, Stmt{Kind: Put, Args: [4]Value{1}}),
		"mixed widths":            blockOf(load, Stmt{Kind: Compute, Op: bv.Add, Width: 64, Args: [4]Value{0, 1}}),
		"extract beyond the top":  blockOf(Stmt{Kind: Compute, Op: bv.Extract, Low: 60, Width: 8}),
		"wide trap condition":     blockOf(Stmt{Kind: Trap}),
		"undeclared use of flags": blockOf(Stmt{Kind: Get, Width: 64, Reg: FlagA}),
		"variable flag operation": blockOf(Stmt{Kind: Put, Reg: FlagOp}),
		"absent instruction":      blockOf(Stmt{Kind: Put, Inst: 1}),
		"absent target":           {Insts: []uint64{0}},
	} {
		if block.Validate() == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestListing(t *testing.T) {
	var b Builder
	b.Begin(0x10, false)
	equal := b.Packed(bv.Eq, 8, b.Get(Vector(1, 0)), b.Load(64, b.Get(RDI)))
	b.Put(RAX, b.SignBits(8, equal))
	b.Begin(0x14, false)
	b.Put(Vector(2, 3), b.Call(fp.Min64, equal, b.Const(64, 1)))
	const want = `0x10:
    t0:64 = xmm1.0
    t1:64 = rdi
    t2:64 = [t1]
    t3:64 = eq.8x8 t0, t2
    t4:8 = signbits.8 t3
    t5:64 = zext t4
    rax = t5
0x14:
    t8:64 = fmin64 t3, 0x1
    ymm2.3 = t8
    syscall
`
	if got := b.Finish(0x18, Exit{Kind: ExitSyscall}, false).String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
