package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A timedSearch is one that cannot end before its time does.
type timedSearch struct {
	command, program, input string
	limit                   time.Duration
}

func timedSearches() (searches []timedSearch) {
	const short, long = 2 * time.Second, 20 * time.Second
	inputs := [][2]string{
		{"/usr/bin/ls", rig.KLEEInput("ls")},
		{tokensSource, "--sym-stdin 16"},
		{"/usr/bin/python3", "-c --sym-arg 8"},
		{"/usr/bin/gdb", "--sym-arg 8"},
	}
	if compiler, err := rig.Output("gcc", "-print-prog-name=cc1"); err == nil {
		inputs = append(inputs, [2]string{strings.TrimSpace(compiler), "--sym-stdin 8"})
	}
	for _, in := range inputs {
		searches = append(searches, timedSearch{"cover", in[0], in[1], short}, timedSearch{"reach", in[0], in[1], short})
	}
	return append(searches, timedSearch{"cover", tokensSource, "--sym-stdin 16", long})
}

// lateness runs each search once, on all cores.
func (b *bench) lateness(ctx context.Context) ([][]string, error) {
	rows := [][]string{{"command", "--time", "seconds", "late by", "blocks", "paths", "peak MiB"}}
	for _, s := range timedSearches() {
		name := s.command + " " + filepath.Base(s.program)
		if !b.wants(name) {
			continue
		}
		if _, err := os.Stat(s.program); err != nil {
			fmt.Fprintf(os.Stderr, "%s is left out: %v\n", name, err)
			continue
		}
		binary, err := b.binary(s.program)
		if err != nil {
			return rows, err
		}
		args := []string{"--time", s.limit.String()}
		if s.program == tokensSource {
			args = append(args, "--prune=off") // or it would soon be exhausted
		}
		if s.command == "reach" {
			args = append(args, "--to", "exit:199")
		}
		o, err := b.run(ctx, command{s.command, len(b.cores), slices.Concat(args, []string{"--", binary}, strings.Fields(s.input))})
		if err != nil {
			return rows, err
		}
		if o.Verdict != "unknown" {
			return rows, fmt.Errorf("%s ended by itself, with the verdict %s", name, o.Verdict)
		}
		blocks := "not recovered in time"
		if o.Blocks.Total > 0 {
			blocks = fmt.Sprint(o.Blocks.Total)
		}
		late := fmt.Sprintf("%.2f", (o.elapsed - s.limit).Seconds())
		rows = append(rows, []string{name, s.limit.String(), o.seconds(), late, blocks, fmt.Sprint(o.Paths), o.mebibytes()})
	}
	return rows, nil
}
