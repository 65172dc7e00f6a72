package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A bench measures one build of binexec, and keeps each result in a file so that it can resume.
type bench struct {
	options
	*rig.Rig
	cache   string // holds the subjects
	results string
}

func newBench(o options) (*bench, error) {
	cache, err := rig.Cache()
	if err != nil {
		return nil, err
	}
	b := &bench{options: o, cache: filepath.Join(cache, "chop")}
	if o.binexec != "" {
		b.Rig, err = rig.From(o.binexec)
	} else {
		b.Rig, err = rig.New()
	}
	if err != nil {
		return nil, err
	}
	build, err := os.ReadFile(b.Binexec)
	if err == nil {
		b.results = filepath.Join(b.cache, "results", rig.ShortHash(build))
		err = os.MkdirAll(b.results, 0o755)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// resume returns the result that was saved for a program and some settings, or else measures and saves it.
func resume[T any](b *bench, program string, settings any, measure func() (*T, error)) (*T, error) {
	code, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(b.results, rig.ShortHash(fmt.Appendf(code, "%q", settings))+".json")
	result := new(T)
	if data, err := os.ReadFile(path); !b.again && err == nil && json.Unmarshal(data, result) == nil {
		return result, nil
	}
	if result, err = measure(); err != nil {
		return nil, err
	}
	data, err := json.Marshal(result)
	if err != nil {
		return nil, err
	}
	return result, os.WriteFile(path, data, 0o644)
}
