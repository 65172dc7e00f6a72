package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// memory runs once: it is the result that counts, not a ratio.
func (b *bench) memory(ctx context.Context) ([][]string, error) {
	const paths, limit = 1 << 20, "256MiB"
	binary, err := b.binary(tokensSource)
	if err != nil {
		return nil, err
	}
	o, err := b.run(ctx, command{"cover", len(b.cores), []string{
		endless, "--strategy=bfs", "--prune=off", "--memory", limit, "--", binary, "--sym-stdin", "10",
	}})
	if err != nil {
		return nil, err
	}
	return [][]string{
		{"program", "jobs", "--memory", "paths", "verdict", "seconds", "peak MiB"},
		{"tokens.c --sym-stdin 10", fmt.Sprint(len(b.cores)), limit, fmt.Sprint(o.Paths), o.Verdict, o.seconds(), o.mebibytes()},
	}, exhausts(o, paths)
}

func tenfoldHead(work string) []string {
	return []string{"command", work, "seconds", "ratio", "peak MiB", "ratio"}
}

func tenfoldRow(name string, got [2]outcome, work func(side int) string) []string {
	small, large := got[0], got[1]
	return []string{
		name, work(0) + " → " + work(1),
		small.seconds() + " → " + large.seconds(), ratio(large.elapsed, small.elapsed),
		small.mebibytes() + " → " + large.mebibytes(), ratio(large.peak, small.peak),
	}
}

func (b *bench) paths(ctx context.Context) ([][]string, error) {
	binary, err := b.binary("bench/scale/subjects/decimal.c")
	if err != nil {
		return nil, err
	}
	cover := func(size string) command {
		return command{"cover", 1, []string{endless, "--prune=off", "--", binary, "--sym-stdin", size}}
	}
	paths := [2]uint64{100_000, 1_000_000}
	got, err := b.compare(ctx, [2]command{cover("5"), cover("6")}, func(side int, o outcome) error { return exhausts(o, paths[side]) })
	if err != nil {
		return nil, err
	}
	return [][]string{tenfoldHead("paths"), tenfoldRow("cover", got, func(side int) string { return fmt.Sprint(got[side].Paths) })}, nil
}

// archive returns a valid input of archive.c.
func archive(size int) []byte {
	const header, text, trailer = "ARCH\x01", "the quick brown fox jumps over the lazy dog\n", "DONE"
	body := bytes.Repeat([]byte(text), size/len(text)+1)[:size-len(header)-len(trailer)]
	return fmt.Append(nil, header, string(body), trailer)
}

func (b *bench) seed(ctx context.Context) ([][]string, error) {
	const limit = 120 // seconds
	binary, err := b.Compile("bench/scale/subjects/archive.c", "-O1")
	if err != nil {
		return nil, err
	}
	sizes := [2]int{100_000, 1_000_000}
	var commands [2]command
	for side, size := range sizes {
		length := strconv.Itoa(size)
		path := filepath.Join(b.Dir, "seed"+length)
		if err := os.WriteFile(path, archive(size), 0o644); err != nil {
			return nil, err
		}
		// No clock may cut the larger job short, and --size keeps the inputs from growing.
		commands[side] = command{"seeds", 1, []string{
			fmt.Sprintf("--time=%ds", limit), fmt.Sprintf("--time-per-input=%ds", limit), "--in", path, "--size", length, "--", binary, "@@",
		}}
	}
	got, err := b.compare(ctx, commands, func(_ int, o outcome) error {
		if o.Seeds == nil || o.Seeds.Read != 1 || o.Seconds >= limit {
			return fmt.Errorf("it did not take the seed and end by itself: %+v after %.0f s", o.Seeds, o.Seconds)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return [][]string{tenfoldHead("bytes (inputs solved, edges)"), tenfoldRow("seeds --in", got, func(side int) string {
		return fmt.Sprintf("%d (%d, %d)", sizes[side], got[side].Seeds.Solved, got[side].Seeds.Edges)
	})}, nil
}
