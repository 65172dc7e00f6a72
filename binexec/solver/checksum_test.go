package solver

import (
	"encoding/binary"
	"hash/fnv"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/bv"
)

func (r *run) fnv(first, count int) *expr.Expr {
	sum := r.Const(2166136261, 32)
	for i := range count {
		sum = r.by(bv.Mul, r.Binary(bv.Xor, sum, r.wide(first+i, 32)), 16777619)
	}
	return sum
}

func TestNestedChecksumsAreKeptRight(t *testing.T) {
	const inner, outer = 200, 204
	r := newRun(t, outer+4)
	r.take(r.Eq(r.word(outer, 4), r.fnv(0, outer)))
	r.take(r.Eq(r.word(inner, 4), r.fnv(0, inner)))
	r.take(r.EqConst(r.word(8, 4), 0xdeadbeef))
	r.take(r.EqConst(r.Add(r.wide(20, 32), r.by(bv.Mul, r.wide(21, 32), 3)), 700))
	r.expect(r.Ult(r.Const(700, 32), r.Add(r.wide(20, 32), r.by(bv.Mul, r.wide(21, 32), 2))), Unsat)
	r.expectNoSAT()
	data := r.witness.Bytes()
	for _, end := range []int{inner, outer} {
		sum := fnv.New32a()
		if sum.Write(data[:end]); sum.Sum32() != binary.LittleEndian.Uint32(data[end:]) {
			t.Errorf("the sum of the first %d bytes is wrong in %q", end, data)
		}
	}
}

func TestAFixedChecksumIsSolvedForItsData(t *testing.T) {
	r := newRun(t, 17)
	r.take(r.Eq(r.Input(16), r.Extract(r.fnv(0, 16), 0, 8)))
	r.take(r.EqConst(r.Input(16), 7))
	r.take(r.EqConst(r.Input(0), 'x'))
	sum := fnv.New32a()
	if sum.Write(r.witness.Bytes()[:16]); byte(sum.Sum32()) != 7 || r.witness.Byte(16) != 7 {
		t.Errorf("got %q", r.witness.Bytes())
	}
}
