package concolic

import (
	"crypto/sha1"
	"sync"
)

// A standing says what has been done with some content.
type standing uint8

const (
	wasRead standing = 1 << iota
	wasWritten
	wasAccepted // with status 0
)

type digest = [sha1.Size]byte

// A history is what has been read and written, in all runs.
type history struct {
	mutex                   sync.Mutex
	read, written, accepted int
	known                   map[digest]standing
}

func (h *history) counts() (read, written, accepted int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.read, h.written, h.accepted
}

func (h *history) standingOf(data []byte) standing {
	sum := sha1.Sum(data)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.known[sum]
}

// mark counts each content once.
func (h *history) mark(data []byte, s standing) {
	sum := sha1.Sum(data)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch {
	case h.known[sum]&s != 0:
	case s == wasRead:
		h.read++
	case s == wasWritten:
		h.written++
	default:
		h.accepted++
	}
	h.known[sum] |= s
}
