package rig

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/binexec/binexec/posixmodel/world"
)

// campaignScript fuzzes from ./in, and leaves ./queue.
// The fuzzer is stopped from outside, since its own -V leaves out the time that it takes to try the corpus.
const campaignScript = `
timeout --foreground --preserve-status -s INT -k 10 "$LIMIT" afl-fuzz -i in -o /tmp/out -t 1000+ $OPTIONS -- "$@" >/tmp/log 2>&1 ||
	{ cat /tmp/log >&2; exit 1; }
times
mkdir queue
cp /tmp/out/default/queue/id* queue
`

// mapsScript leaves the edges of each input in ./maps. In AFL++ 4.04c, afl-showmap -C adds edges that no input took.
const mapsScript = LargeMap + ` afl-showmap -q -e -t 1000 -i in -o maps -- "$@" >&2`

// LargeMap is a variable without which afl-showmap refuses a large program.
const LargeMap = "AFL_MAP_SIZE=262144"

// timeToFinish is for what a script does besides fuzzing.
const timeToFinish = 5 * time.Minute

// Edges are a set of the edges of an instrumented build.
type Edges map[int]bool

// Add adds the edges of a map that afl-showmap wrote.
func (e Edges) Add(shown []byte) {
	for line := range strings.Lines(string(shown)) {
		number, _, _ := strings.Cut(line, ":")
		if edge, err := strconv.Atoi(number); err == nil {
			e[edge] = true
		}
	}
}

// A Target is a command that is instrumented for AFL++.
type Target struct {
	Plain     string
	Cmplog    string // a build that logs comparisons, in the same directory
	Args, Env []string
}

func (t Target) fuzzing(script, build string, corpus [][]byte) Fuzzing {
	return Fuzzing{
		Script: script, Args: append([]string{build}, t.Args...), Env: t.Env, Corpus: corpus,
		Directories: []string{filepath.Dir(build)}, Limit: timeToFinish,
	}
}

// EdgeGrowth returns, for each input, how many edges of the plain build it and those before it take.
func (t Target) EdgeGrowth(ctx context.Context, core Core, inputs [][]byte) ([]int, error) {
	result, err := t.fuzzing(mapsScript, t.Plain, inputs).Run(ctx, core)
	if err != nil {
		return nil, err
	}
	shown := map[string][]byte{}
	for _, file := range result.Files {
		shown[file.Path] = file.Data
	}
	edges, counts := Edges{}, make([]int, len(inputs))
	for i := range inputs {
		edges.Add(shown["maps/"+inputName(i)])
		counts[i] = len(edges)
	}
	if len(edges) == 0 || result.Outcome.Kind == world.TimedOut {
		return nil, fmt.Errorf("afl-showmap did not count the edges (%v): %s", result.Outcome, Tail(result.Stderr))
	}
	return counts, nil
}

// A Campaign is one run of afl-fuzz.
type Campaign struct {
	Target
	Corpus     [][]byte
	Dictionary []byte
	UsesCmplog bool
	Seed       int
	Limit      time.Duration
}

// A Yield is what a campaign found, and the processor time that it got.
type Yield struct {
	FirstEdges, Edges int // of the corpus that it was given, and with its queue at the end
	CPU               time.Duration
}

// Key names a campaign by all that its yield depends on.
func (c Campaign) Key() (string, error) { return Key([]any{campaignScript, c}, c.Plain) }

// Run fuzzes in the sandbox.
func (c Campaign) Run(ctx context.Context, core Core) (y Yield, err error) {
	result, err := c.fuzzer().Run(ctx, core)
	if err != nil {
		return y, err
	}
	inputs := slices.Clone(c.Corpus)
	for _, file := range result.Files {
		if path.Dir(file.Path) == "queue" {
			inputs = append(inputs, file.Data)
		}
	}
	if len(inputs) == len(c.Corpus) {
		return y, fmt.Errorf("afl-fuzz left no queue (%v): %s", result.Outcome, Tail(result.Stderr))
	}
	counts, err := c.EdgeGrowth(ctx, core, inputs)
	if err != nil {
		return y, err
	}
	y.FirstEdges, y.Edges = counts[len(c.Corpus)-1], counts[len(counts)-1]
	y.CPU, err = sumTimes(string(result.Stdout))
	return y, err
}

func (c Campaign) fuzzer() Fuzzing {
	build, options := c.Plain, fmt.Sprint("-s ", c.Seed)
	if c.UsesCmplog {
		// Given two builds, AFL++ 4.04c runs the plain one in both roles, and logs nothing.
		build, options = c.Cmplog, options+" -c 0"
	}
	if len(c.Dictionary) > 0 {
		options += " -x dictionary"
	}
	f := c.fuzzing(campaignScript, build, c.Corpus)
	f.Env = append([]string{fmt.Sprint("LIMIT=", c.Limit.Seconds()), "OPTIONS=" + options}, f.Env...)
	f.Files = map[string][]byte{"dictionary": c.Dictionary}
	f.Limit += c.Limit
	return f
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
