package natsqueue

import (
	"crypto/rand"
	"crypto/sha256"
	"os"
	"path/filepath"
	"time"

	"github.com/binexec/binexec/cfgrecover/hostfile"
)

// cacheAge is how long a file stays in the cache unused.
const cacheAge = 30 * 24 * time.Hour

// A Cache keeps files under their SHA-256. Any number of processes may share one.
type Cache struct{ dir string }

// OpenCache makes the directory if need be, and clears it of what has long been unused.
func OpenCache(dir string) (*Cache, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheAge {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return &Cache{dir}, err
}

// get takes a damaged file for a missing one.
func (c *Cache) get(d digest) ([]byte, bool) {
	path := filepath.Join(c.dir, d.String())
	data, err := os.ReadFile(path)
	if err != nil || sha256.Sum256(data) != d {
		return nil, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // at worst it is fetched again
	return data, true
}

func (c *Cache) put(d digest, data []byte) error {
	return hostfile.Replace(filepath.Join(c.dir, d.String()), filepath.Join(c.dir, "partial-"+rand.Text()), data, 0o600)
}
