package vfs

import (
	"bytes"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
)

// BlockSize is the unit in which files take up room.
const BlockSize = memory.PageSize

// A content is the immutable data of a regular file: what it began with, under
// the blocks written since. Zeros fill the rest.
type content struct {
	size     int64
	initial  memory.Bytes
	written  *trie[memory.Bytes] // a block may be short, and an empty one is a hole
	reserved *trie[bool]         // blocks that take up room even as holes
	added    int64               // how many more blocks take up room than those of initial
}

func newContent(data memory.Bytes) content { return content{size: int64(data.Len()), initial: data} }

func blocksFor(size int64) int64 { return (size + BlockSize - 1) / BlockSize }

func (c *content) blocks() int64 { return blocksFor(int64(c.initial.Len())) + c.added }

func clip(data memory.Bytes, start, end int64) memory.Bytes {
	size := int64(data.Len())
	return data.Slice(int(min(start, size)), int(min(end, size)))
}

func (c *content) block(index int64) memory.Bytes {
	if block, ok := c.written.get(uint64(index)); ok {
		return block
	}
	return clip(c.initial, index*BlockSize, (index+1)*BlockSize)
}

// paste copies from over the part of to that starts at offset.
func paste(to *memory.Bytes, offset int64, from memory.Bytes) {
	copy(to.Data[offset:], from.Data)
	if to.Sym == nil && !from.IsConcrete() {
		to.Sym = make([]*expr.Expr, to.Len())
	}
	if to.Sym != nil {
		clear(to.Sym[offset:][:from.Len()])
		copy(to.Sym[offset:], from.Sym)
	}
}

func (c *content) read(offset, size int64) memory.Bytes {
	size = max(0, min(size, c.size-offset))
	if c.written == nil && offset+size <= int64(c.initial.Len()) {
		return clip(c.initial, offset, offset+size)
	}
	out := memory.Bytes{Data: make([]byte, size)}
	for done := int64(0); done < size; {
		within := (offset + done) % BlockSize
		count := min(size-done, BlockSize-within)
		paste(&out, done, clip(c.block((offset+done)/BlockSize), within, within+count))
		done += count
	}
	return out
}

func (c content) write(offset int64, data memory.Bytes) content {
	for size, done := int64(data.Len()), int64(0); done < size; {
		index, within := (offset+done)/BlockSize, (offset+done)%BlockSize
		count := min(size-done, BlockSize-within)
		old := c.block(index)
		part, block := clip(data, done, done+count), c.block(max(index-1, 0))
		// A run of equal blocks, as from an endless device, takes the memory of one.
		if count < BlockSize || !part.IsConcrete() || !block.IsConcrete() || !bytes.Equal(part.Data, block.Data) {
			block = memory.Bytes{Data: make([]byte, max(int64(old.Len()), within+count))}
			paste(&block, 0, old)
			paste(&block, within, part)
		}
		if old.Len() == 0 && !c.takesRoom(index) {
			c.added++
		}
		c.written = c.written.with(uint64(index), block)
		done += count
		c.size = max(c.size, offset+done)
	}
	return c
}

func (c content) resize(size int64) content {
	if size > c.size || size == c.size && c.reserved == nil {
		c.size = size
		return c
	}
	cut := content{size: size, initial: clip(c.initial, 0, size)}
	c.written.each(func(index uint64, block memory.Bytes) {
		if start := int64(index) * BlockSize; start < size {
			cut.written = cut.written.with(index, clip(block, 0, size-start))
			if start < int64(cut.initial.Len()) {
				cut.added--
			}
			if block.Len() > 0 {
				cut.added++
			}
		}
	})
	c.reserved.each(func(index uint64, isReserved bool) {
		if start := int64(index) * BlockSize; isReserved && start < size {
			cut = cut.reserve(start, start+1)
		}
	})
	return cut
}
