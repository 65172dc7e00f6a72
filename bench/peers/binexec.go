package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/testcase"
)

// grace is how long binexec may overrun its own limit before it is killed.
const grace = 10 * time.Second

func binexecTool(r *rig.Rig) tool {
	t := plainTool(binexec, 2000, r.Binexec, "run", "--")
	concretely := t.attempt
	t.attempt = func(ctx context.Context, core rig.Core, t task, limit time.Duration) (result, error) {
		if t.Mode == modeRun {
			return concretely(ctx, core, t, limit)
		}
		return search(ctx, core, r, t, limit)
	}
	return t
}

// words returns the task as binexec's command, with its own options and the symbolic input.
func (t task) words() []string {
	var words []string
	switch {
	case t.Mode == modePaths:
		words = []string{"cover", "--prune", "off", "--strategy", "dfs"}
	case t.Address != nil:
		words = []string{"reach", "--to", fmt.Sprintf("%#x", *t.Address)}
	default:
		words = []string{"reach", "--to", fmt.Sprint("exit:", *t.Status)}
	}
	words = append(words, "--", t.Program)
	for _, arg := range t.Args {
		if arg == symbolic(len(arg)) {
			words = append(words, "--sym-arg", strconv.Itoa(len(arg)))
		} else {
			words = append(words, arg)
		}
	}
	if t.Stdin != "" {
		words = append(words, "--sym-stdin", t.Stdin)
	}
	return words
}

func search(ctx context.Context, core rig.Core, r *rig.Rig, t task, limit time.Duration) (result, error) {
	out := filepath.Join(r.Dir, fmt.Sprint("out", core))
	defer os.RemoveAll(out)
	argv := slices.Insert(append([]string{r.Binexec}, t.words()...), 2, "--json", "-j1", "--time", limit.String(), "-o", out)
	var printed []byte
	end, err := follow(ctx, core, limit+grace, argv, func(l line) bool {
		printed = append(printed, l.text...)
		return false
	})
	if err != nil {
		return result{}, err
	}
	var summary testcase.Summary
	if json.Unmarshal(printed, &summary) != nil {
		return result{}, errors.Join(errors.New("it gave no summary"), end.failure)
	}
	found := result{Elapsed: end.elapsed, Peak: end.peak, Paths: summary.Paths}
	switch {
	case t.Mode == modePaths:
		found.TimedOut = end.elapsed >= limit
	case summary.Verdict == "reached":
		return found, checkCase(ctx, t, out)
	default:
		// Unlike a peer's, an early end without an answer still counts against it.
		found.Elapsed, found.TimedOut = limit, true
	}
	return found, nil
}

// checkCase holds binexec's answer to the same test as the peers'.
func checkCase(ctx context.Context, t task, out string) error {
	cases, err := rig.Cases(out)
	if err != nil {
		return err
	}
	for _, c := range cases {
		if reached, err := t.reachedBy(ctx, c.Input.Argv[1:], c.Input.Stdin); reached || err != nil {
			return err
		}
	}
	return errors.New("its answer does not get there natively")
}
