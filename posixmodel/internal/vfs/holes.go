package vfs

import "github.com/binexec/binexec/binexec/memory"

// holdsData reports whether a block is no hole.
func (c *content) holdsData(index int64) bool { return c.block(index).Len() > 0 }

func (c *content) takesRoom(index int64) bool {
	isReserved, _ := c.reserved.get(uint64(index))
	return isReserved || c.holdsData(index)
}

func (c content) reserve(start, end int64) content {
	for index := start / BlockSize; index < blocksFor(end); index++ {
		if !c.takesRoom(index) {
			c.reserved, c.added = c.reserved.with(uint64(index), true), c.added+1
		} else if !c.holdsData(index) {
			c.written = c.written.with(uint64(index), memory.Bytes{Data: []byte{0}}) // tmpfs clears a block that is reserved twice
		}
	}
	return c
}

func (c content) punch(start, end int64) content {
	for index := start / BlockSize; index < blocksFor(end); index++ {
		from, to := max(start, index*BlockSize), min(end, (index+1)*BlockSize)
		if to-from == BlockSize && c.takesRoom(index) {
			c.written, c.reserved = c.written.with(uint64(index), memory.Bytes{}), c.reserved.with(uint64(index), false)
			c.added--
		} else if to = min(to, c.size); from < to && c.holdsData(index) {
			c = c.write(from, memory.Bytes{Data: make([]byte, to-from)})
		}
	}
	return c
}

// Reserve makes a range of a regular file take up room, and lengthens the file to size if it is shorter.
func (fs *FS) Reserve(n *Node, start, end, size int64) error {
	if err := fs.checkSeals(n, max(end, fs.Length(n))); err != nil {
		return err
	}
	fs.spendOn(int(blocksFor(end - start)))
	return fs.changeContent(n, func(c content) content {
		c.size = max(c.size, size)
		return c.reserve(start, end)
	})
}

// Punch fills a range of a regular file with zeros, and frees its whole blocks.
func (fs *FS) Punch(n *Node, start, end int64) error {
	if err := fs.CheckWrite(n, 0); err != nil {
		return err
	}
	fs.spendOn(int(blocksFor(end - start)))
	return fs.changeContent(n, func(c content) content { return c.punch(start, end) })
}

// Next returns the first offset from one on that is in data, or else in a hole. It is the file's length if there is none.
func (fs *FS) Next(n *Node, offset int64, inData bool) int64 {
	c, _ := fs.content(n) // what cannot be read has no data
	index := offset / BlockSize
	for index < blocksFor(c.size) && c.holdsData(index) != inData {
		index++
	}
	fs.spendOn(int(index - offset/BlockSize))
	return min(max(offset, index*BlockSize), c.size)
}

// MayHideHoles reports whether a file is the host's and takes up less room than its length. Next sees no holes in those.
func (fs *FS) MayHideHoles(n *Node) bool {
	n = fs.current(n)
	return n.lower != nil && n.attributes.Sectors*512 < n.attributes.Size
}
