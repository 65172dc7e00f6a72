package rig

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A Journal keeps each result in a file, so that an interrupted benchmark goes on where it stopped.
type Journal struct {
	Dir   string
	Again bool // measure afresh what it holds
}

// Journal returns the one for this build of binexec, below a directory of the cache.
func (r *Rig) Journal(below string, again bool) (Journal, error) {
	build, err := Digest(r.Binexec)
	if err != nil {
		return Journal{}, err
	}
	dir, err := Cache(below, build)
	return Journal{dir, again}, err
}

// Resume returns the result of a name, which must say all that it depends on, or else measures and saves it.
func Resume[T any](j Journal, name string, measure func() (T, error)) (T, error) {
	var saved, none T
	path := filepath.Join(j.Dir, name+".json")
	if data, err := os.ReadFile(path); !j.Again && err == nil && json.Unmarshal(data, &saved) == nil {
		return saved, nil
	}
	result, err := measure()
	if err != nil {
		return none, err
	}
	data, err := json.Marshal(result)
	if err != nil {
		return none, err
	}
	return result, os.WriteFile(path, data, 0o644)
}

// ShortHash names a saved result by what it depends on.
func ShortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:8])
}

// Digest is the ShortHash of some files. It streams them, since the peak memory of a child is never less than this process's.
func Digest(files ...string) (string, error) {
	sum := sha256.New()
	for _, path := range files {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(sum, file)
		file.Close()
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8]), nil
}
