package vfs

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
)

// Every version of a file must go on holding what a plain slice did at the time.
func TestContentActsAsASlice(t *testing.T) {
	const span = 3 * BlockSize
	random, b, evaluator := rand.New(rand.NewPCG(1, 2)), expr.NewBuilder(), expr.NewEvaluator()
	witness := expr.NewWitness([]byte("symbolic"))
	someBytes := func() memory.Bytes {
		data := memory.Bytes{Data: bytes.Repeat([]byte{byte(random.Int())}, 1+random.IntN(span/2))}
		if random.IntN(2) == 0 {
			data.Sym = make([]*expr.Expr, data.Len())
			for i := 0; i < data.Len(); i += 1 + random.IntN(99) {
				data.Sym[i] = b.Input(random.Uint32N(8))
			}
		}
		return data
	}
	resized := func(data []byte, size int) []byte {
		copied := make([]byte, size)
		copy(copied, data)
		return copied
	}

	first := someBytes()
	versions, wants := []content{newContent(first)}, [][]byte{first.Eval(evaluator, witness)}
	for range 500 {
		from, at := random.IntN(len(versions)), random.IntN(span)
		if random.IntN(3) == 0 {
			versions, wants = append(versions, versions[from].resize(int64(at))), append(wants, resized(wants[from], at))
			continue
		}
		data := someBytes()
		want := resized(wants[from], max(len(wants[from]), at+data.Len()))
		copy(want[at:], data.Eval(evaluator, witness))
		versions, wants = append(versions, versions[from].write(int64(at), data)), append(wants, want)
	}
	for i, c := range versions {
		for _, start := range []int{0, random.IntN(span)} {
			got := c.read(int64(start), 2*span).Eval(evaluator, witness)
			if !bytes.Equal(got, wants[i][min(start, len(wants[i])):]) {
				t.Fatalf("version %d differs, read from %d", i, start)
			}
		}
	}
}

func TestEqualBlocksAreSharedButChangeApart(t *testing.T) {
	want := bytes.Repeat([]byte{7}, 3*BlockSize)
	c := content{}.write(0, memory.Bytes{Data: want})
	if &c.block(0).Data[0] != &c.block(2).Data[0] {
		t.Error("equal blocks each take memory")
	}
	c, want[BlockSize] = c.write(BlockSize, memory.Bytes{Data: []byte{1}}), 1
	if !bytes.Equal(c.read(0, c.size).Data, want) {
		t.Error("a write to one block shows in another")
	}
}
