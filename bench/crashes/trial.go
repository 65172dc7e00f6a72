package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// The verdicts on a trial. The last two show a fault in binexec.
const (
	reproduced = "reproduced"
	lead       = "lead"
	missed     = "not found"
	wrong      = "wrong"
	failed     = "failed"
)

// A trial is one search.
type trial struct {
	*subject
	isBlind bool
	seed    int
	limit   time.Duration
	result  result // without a verdict until it is measured
}

type result struct {
	Verdict string        `json:"verdict"`
	Elapsed time.Duration `json:"elapsed_ns"` // of the whole command
	Detail  string        `json:"detail"`     // the input found, or what went wrong
}

func (t *trial) String() string {
	if t.isBlind {
		return t.name + " blind"
	}
	return t.name
}

func measureAll(ctx context.Context, r *rig.Rig, processors []rig.Core, trials []*trial) error {
	journal, err := journalOf(r.Binexec)
	if err != nil {
		return err
	}
	queue := make(chan *trial, len(trials))
	for _, t := range trials {
		queue <- t
	}
	close(queue)
	var group sync.WaitGroup
	errs := make([]error, len(processors))
	for i, processor := range processors {
		group.Go(func() {
			for t := range queue {
				if errs[i] = t.resume(journal, func() (result, error) { return t.measure(ctx, r, processor) }); errs[i] != nil {
					return
				}
				log.Printf("%s: %s in %.1f s  %s", t, t.result.Verdict, t.result.Elapsed.Seconds(), t.result.Detail)
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

// journalOf returns the directory that holds the results of one build.
func journalOf(binexec string) (string, error) {
	build, err := os.ReadFile(binexec)
	if err != nil {
		return "", err
	}
	cache, err := rig.Cache()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(build)
	dir := filepath.Join(cache, "crashes", fmt.Sprintf("%x", sum[:8]))
	return dir, os.MkdirAll(dir, 0o755)
}

// resume takes the trial's result from the journal, or else measures it and puts it there.
func (t *trial) resume(journal string, measure func() (result, error)) error {
	sum := sha256.Sum256(fmt.Append(nil, t.crash, t.isBlind, t.seed, t.limit))
	path := filepath.Join(journal, fmt.Sprintf("%s-%x.json", t.name, sum[:8]))
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &t.result) == nil {
		return nil
	}
	measured, err := measure()
	if err != nil {
		return err
	}
	t.result = measured
	data, err := json.Marshal(measured)
	return errors.Join(err, os.WriteFile(path, data, 0o644))
}

func (t *trial) measure(ctx context.Context, r *rig.Rig, processor rig.Core) (result, error) {
	out := filepath.Join(r.Dir, t.String())
	defer os.RemoveAll(out)
	bounded, cancel := context.WithTimeout(ctx, 2*t.limit)
	defer cancel()
	args := append([]string{"--time", t.limit.String(), "--seed", strconv.Itoa(t.seed)}, t.arguments(t.isBlind)...)
	summary, elapsed, err := r.SearchInto(bounded, processor, out, "repro", args...)
	measured := result{Elapsed: elapsed}
	switch {
	case ctx.Err() != nil:
		return measured, ctx.Err()
	case err != nil:
		measured.Verdict, measured.Detail = failed, err.Error()
	case summary.Verdict == "unreachable":
		measured.Verdict, measured.Detail = wrong, "binexec calls the crash unreachable"
	case summary.Verdict == "reached":
		measured.Verdict, measured.Detail, err = t.check(ctx, out)
		return measured, err
	case summary.Cases > 0:
		measured.Verdict = lead
	default:
		measured.Verdict = missed
	}
	return measured, nil
}
