package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
)

// The kinds of work, in the table's order.
const (
	fast       = "fast interpreter"
	slow       = "slow interpreter, expressions"
	forking    = "memory, forking"
	solving    = "solver"
	modelling  = "Linux, libc, heap checks"
	lifting    = "lifting, linking"
	scheduling = "scheduling, analysis"
	collecting = "allocator, collector"
	confirming = "native runs, storing"
)

func kinds() []string {
	return []string{fast, slow, forking, solving, modelling, lifting, scheduling, collecting, confirming}
}

// A rule gives a kind to the functions whose names match it.
type rule struct {
	kind  string
	names *regexp.Regexp
}

// A classifier finds the kind of a sample from its stack. A rule of whole claims all that its
// functions call. Failing those, the innermost function that a rule of inner knows decides.
type classifier struct{ whole, inner []rule }

func newClassifier() classifier {
	match := func(kind, pattern string) rule { return rule{kind, regexp.MustCompile(pattern)} }
	const method = `/machine\.\(\*Machine\)\.`
	return classifier{
		whole: []rule{
			match(collecting, `^runtime\.(mallocgc|gcBgMarkWorker|gcDrain|bgsweep|bgscavenge|wbBufFlush)`),
			match(solving, `/binexec/solver[./]|/gini[./]`),
			match(lifting, `/binexec/lift\.|/lift/uop\.|`+method+`(fetch|translate|specialise|blockOf)$`),
			match(confirming, `/(sandbox|testcase)\.`),
		},
		inner: []rule{
			match(fast, method+`(interpret|runSimple|runComplex|runQuickly)$`),
			match(slow, method+`(runSlowly|interpretSlowly)$`),
			match(forking, `/binexec/memory\.|/machine\.\(\*State\)\.Clone$|`+method+`(fork|resume|suspend|Snapshot)$`),
			match(modelling, `/(linux|vfs|syminput|libc|printing|memcheck)\.`),
			match(lifting, method+`(dispatch|advance|cross)$`),
			match(scheduling, `/(engine|strategy|distance|coverage|fuzzing|redundant|chopped|cfg)\.`),
		},
	}
}

// kindOf takes a stack, innermost function first.
func (c classifier) kindOf(stack []string) string {
	for _, r := range c.whole {
		if slices.ContainsFunc(stack, r.names.MatchString) {
			return r.kind
		}
	}
	for _, function := range stack {
		for _, r := range c.inner {
			if r.names.MatchString(function) {
				return r.kind
			}
		}
	}
	return scheduling
}

// shares reads what perf script prints with the fields pid, ip and sym, and gives each kind's part of the samples.
// The first process is the search, and all others are its native runs.
func (c classifier) shares(script string) map[string]float64 {
	samples := strings.Split(strings.TrimSpace(script), "\n\n")
	shares, known, search := map[string]float64{}, map[string]string{}, ""
	for _, sample := range samples {
		process, frames, _ := strings.Cut(strings.TrimSpace(sample), "\n")
		if process = strings.TrimSpace(process); search == "" {
			search = process
		}
		var stack []string
		for frame := range strings.Lines(frames) {
			_, function, _ := strings.Cut(strings.TrimSpace(frame), " ")
			stack = append(stack, function)
		}
		kind, key := confirming, strings.Join(stack, " ")
		if process == search {
			if known[key] == "" {
				known[key] = c.kindOf(stack)
			}
			kind = known[key]
		}
		shares[kind] += 1 / float64(len(samples))
	}
	return shares
}

func (b *bench) sample(ctx context.Context, program string) (script string, err error) {
	data, out := filepath.Join(b.Dir, "perf.data"), filepath.Join(b.Dir, "out")
	defer os.RemoveAll(out)
	used, err := rig.Measure(ctx, b.cores[:1], "perf", slices.Concat(
		[]string{"record", "-q", "-N", "-g", "-e", "cpu-clock", "-F", "499", "-o", data, "--"},
		[]string{b.Binexec, "cover", "--json", "-j1", "--time=10s", "-o", out, "--", "/usr/bin/" + program},
		strings.Fields(rig.KLEEInput(program)))...)
	if err != nil {
		return "", fmt.Errorf("%w; perf is in Debian's linux-perf", err)
	}
	if len(used.Stdout) == 0 {
		return "", fmt.Errorf("perf record gave no search: %s", used.Stderr)
	}
	used, err = rig.Measure(ctx, b.cores, "perf", "script", "-i", data, "--no-inline", "-F", "pid,ip,sym")
	if err == nil && len(used.Stdout) == 0 {
		err = fmt.Errorf("perf script gave no samples: %s", used.Stderr)
	}
	return string(used.Stdout), err
}

// profile also gives the most that native code could gain: that of a fast interpreter that takes no time.
func (b *bench) profile(ctx context.Context) ([][]string, error) {
	programs := slices.DeleteFunc([]string{"cut", "expr", "ls", "od", "seq", "sort"}, func(name string) bool { return !b.wants(name) })
	var columns []map[string]float64
	mean := map[string]float64{}
	for _, program := range programs {
		script, err := b.sample(ctx, program)
		if err != nil {
			return nil, err
		}
		shares := newClassifier().shares(script)
		for kind, share := range shares {
			mean[kind] += share / float64(len(programs))
		}
		columns = append(columns, shares)
	}
	rows := [][]string{slices.Concat([]string{"kind"}, programs, []string{"mean"})}
	addRow := func(name string, cell func(shares map[string]float64) string) {
		row := []string{name}
		for _, shares := range append(columns, mean) {
			row = append(row, cell(shares))
		}
		rows = append(rows, row)
	}
	for _, kind := range kinds() {
		addRow(kind, func(shares map[string]float64) string { return fmt.Sprintf("%.1f", 100*shares[kind]) })
	}
	addRow("most gain, times", func(shares map[string]float64) string { return fmt.Sprintf("%.2f", 1/(1-shares[fast])) })
	return rows, nil
}
