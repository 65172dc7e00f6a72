package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// Verdicts of binexec, and one for a run that gave none.
const (
	reached     = "reached"
	unreachable = "unreachable"
	failed      = "failed"
)

// A trial is everything that sets one run apart, but for the build of binexec.
type trial struct {
	Target   string        `json:"target"`
	Problem  string        `json:"problem"` // a hash of the code, the place and the input
	Strategy string        `json:"strategy"`
	Seed     int           `json:"seed"`
	Limit    time.Duration `json:"limit_ns"`
}

type result struct {
	trial
	Verdict string        `json:"verdict"`
	Elapsed time.Duration `json:"elapsed_ns"` // of the whole command
	Work    uint64        `json:"work"`
}

// A journal holds the results of one build of binexec, a line of JSON each. It is safe for concurrent use.
type journal struct {
	mutex   sync.Mutex
	file    *os.File
	results map[trial]result
}

func openJournal(dir, binexec string) (*journal, error) {
	build, err := rig.Digest(binexec)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, build+".jsonl"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	j := &journal{file: file, results: map[trial]result{}}
	if err := j.load(); err != nil {
		file.Close()
		return nil, err
	}
	return j, nil
}

// load skips a line that was cut short, so its trial is run again.
func (j *journal) load() error {
	data, err := io.ReadAll(j.file)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(data) {
		var r result
		if json.Unmarshal(line, &r) == nil {
			j.results[r.trial] = r
		}
	}
	if len(data) > 0 && data[len(data)-1] != '\n' {
		_, err = j.file.WriteString("\n")
	}
	return err
}

func (j *journal) add(r result) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.results[r.trial] = r
	return json.NewEncoder(j.file).Encode(r)
}

func (j *journal) find(t trial) (result, bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	r, ok := j.results[t]
	return r, ok
}
