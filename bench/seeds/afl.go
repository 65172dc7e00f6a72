package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/world"
)

// campaignScript fuzzes from ./in, and lists the edges of that and of the queue. Its arguments are the parser's.
// The fuzzer is stopped from outside, since its own -V leaves out the time that it takes to try the corpus.
// The maps are joined here, since in AFL++ 4.04c afl-showmap -C adds edges that no input took.
const campaignScript = `
timeout --foreground --preserve-status -s INT -k 10 "$LIMIT" afl-fuzz -i in -o /tmp/out -t 1000+ $OPTIONS -- "$FUZZED" "$@" >/tmp/log 2>&1 ||
	{ cat /tmp/log >&2; exit 1; }
times
edges() {
	corpus=$1 list=$2
	shift 2
	afl-showmap -q -e -t 1000 -i "$corpus" -o /tmp/maps -- "$PLAIN" "$@" >&2
	find /tmp/maps -type f -exec cat {} + | cut -d: -f1 | sort -u >"$list"
	rm -r /tmp/maps
}
edges in first "$@"
edges /tmp/out/default/queue last "$@"
`

// A campaign is one run of afl-fuzz.
type campaign struct {
	corpus     [][]byte
	dictionary []byte
	cmplog     bool
	seed       int
	limit      time.Duration
}

// A yield is what a campaign found, and the processor time that it got.
type yield struct {
	FirstEdges, Edges int // of the corpus that it was given, and of its queue at the end
	CPU               time.Duration
}

// run fuzzes in the sandbox.
func (c campaign) run(ctx context.Context, core rig.Core, s subject) (yield, error) {
	result, err := c.fuzzing(s).Run(ctx, core)
	if err != nil {
		return yield{}, err
	}
	y := yield{FirstEdges: countLines(result.Files, "first"), Edges: countLines(result.Files, "last")}
	if y.FirstEdges == 0 || y.Edges == 0 {
		return y, fmt.Errorf("AFL++ counted no edges (%v): %s", result.Outcome, rig.Tail(result.Stderr))
	}
	y.CPU, err = sumTimes(string(result.Stdout))
	return y, err
}

func (c campaign) fuzzing(s subject) rig.Fuzzing {
	const timeToCount = 2 * time.Minute
	fuzzed, options := s.plain(), fmt.Sprint("-s ", c.seed)
	if c.cmplog {
		// Given two builds, AFL++ 4.04c runs the plain one in both roles, and logs nothing.
		fuzzed, options = s.cmplog(), options+" -c 0"
	}
	if len(c.dictionary) > 0 {
		options += " -x dictionary"
	}
	return rig.Fuzzing{
		Script: campaignScript, Args: s.args, Corpus: c.corpus, Files: map[string][]byte{"dictionary": c.dictionary},
		Env:         []string{fmt.Sprint("LIMIT=", c.limit.Seconds()), "OPTIONS=" + options, "FUZZED=" + fuzzed, "PLAIN=" + s.plain()},
		Directories: []string{s.dir}, Limit: c.limit + timeToCount,
	}
}

func countLines(files []world.File, path string) int {
	i := slices.IndexFunc(files, func(f world.File) bool { return f.Path == path })
	if i < 0 {
		return 0
	}
	return bytes.Count(files[i].Data, []byte("\n"))
}

// sumTimes adds up what the shell's times prints, such as "0m1.250000s".
func sumTimes(text string) (sum time.Duration, err error) {
	for word := range strings.FieldsSeq(text) {
		d, err := time.ParseDuration(word)
		if err != nil {
			return 0, err
		}
		sum += d
	}
	return sum, nil
}
