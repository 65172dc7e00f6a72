package cfg

// A chunked list grows without copying, so pointers into it stay valid and it leaves no garbage.
type chunked[T any] struct {
	chunks []*[chunkSize]T
	count  int32
}

const chunkSize = 1 << 10

func (c *chunked[T]) at(i int32) *T { return &c.chunks[uint32(i)/chunkSize][uint32(i)%chunkSize] }

// add returns the place of a new element, which the caller must set.
func (c *chunked[T]) add() int32 {
	if int(c.count) == len(c.chunks)*chunkSize {
		c.chunks = append(c.chunks, new([chunkSize]T))
	}
	c.count++
	return c.count - 1
}
