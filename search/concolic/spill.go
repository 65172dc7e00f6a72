package concolic

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/checkpoint/codec"
)

const packLabel codec.Label = "pack of inputs, format 1"

// A blob is bytes that wait in memory, in a pack on disk, or in both. The spill store's lock guards all but Size.
type blob struct {
	Size  int
	Data  []byte
	Pack  string
	Index int
}

// A spillStore keeps the blobs within the budget of memory. Its packs are also the checkpoint's.
type spillStore struct {
	dir  *checkpoint.Dir // nil if all stays in memory
	room int             // for blobs that are on disk too

	mutex sync.Mutex
	fresh int // bytes that were put since the last stow
}

func (s *spillStore) put(data []byte) *blob {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fresh += len(data)
	return &blob{Size: len(data), Data: data}
}

// isCrowded reports whether it is time to stow. What is fresh must also be quick to write when the time is up.
func (s *spillStore) isCrowded() bool {
	const mostFresh = 32 << 20
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.dir != nil && s.fresh > min(s.room, mostFresh)
}

func (s *spillStore) peek(b *blob) blob {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return *b
}

// get returns a blob's bytes, or none for nil. The blob must be one that a checkpoint would list.
func (s *spillStore) get(b *blob) ([]byte, error) {
	if b == nil {
		return nil, nil
	}
	now := s.peek(b)
	if len(now.Data) == now.Size {
		return now.Data, nil
	}
	packed, err := s.dir.Get(now.Pack)
	if err != nil {
		return nil, err
	}
	var pack [][]byte
	if err := s.dir.Unpack(packLabel, packed, &pack); err != nil {
		return nil, err
	}
	if now.Index < 0 || now.Index >= len(pack) || len(pack[now.Index]) != now.Size {
		return nil, s.dir.Damaged(errors.New("a pack lacks one of its inputs"))
	}
	return pack[now.Index], nil
}

// stow writes those of the living blobs that are not on disk, and frees those that there is no room for,
// the last first. It returns the packs that hold them. Calls must not overlap.
func (s *spillStore) stow(living []*blob) (packs []string, err error) {
	const packSize = 256 << 10
	s.mutex.Lock()
	s.fresh = 0
	s.mutex.Unlock()
	var batch []*blob
	size := 0
	for i, b := range living {
		if b.Pack == "" {
			batch, size = append(batch, b), size+b.Size
		}
		if size >= packSize || len(batch) > 0 && i == len(living)-1 {
			if err := s.write(batch); err != nil {
				return nil, err
			}
			batch, size = nil, 0
		}
	}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	names, resident := map[string]bool{}, 0
	for _, b := range living {
		if names[b.Pack], resident = true, resident+len(b.Data); resident > s.room {
			b.Data = nil
		}
	}
	return slices.Collect(maps.Keys(names)), nil
}

func (s *spillStore) write(batch []*blob) error {
	pack := make([][]byte, len(batch))
	for i, b := range batch {
		pack[i] = b.Data
	}
	name, err := s.dir.Put(packLabel.Pack(pack))
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, b := range batch {
		b.Pack, b.Index = name, i
	}
	return nil
}
