package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/concolic"
	"github.com/binexec/binexec/search/engine"
)

const (
	parserDir   = "bench/peers/parsers"
	mutantCount = 60_000
	fuzzingTime = 4 * time.Second
)

// replayScript prints how many runs a second AFL++ makes of a command. Its limit on a run is of no account, and set for steadiness.
const replayScript = `
afl-fuzz -i in -o /tmp/out -t 100+ -V "$LIMIT" -- "$@" >/tmp/log 2>&1 || { cat /tmp/log >&2; exit 1; }
sed -n 's/^execs_per_sec *: *//p' /tmp/out/default/fuzzer_stats
`

// mutantsTable runs the same mutants under AFL++ and binexec.
func (options) mutantsTable(ctx context.Context, core rig.Core, r *rig.Rig) ([][]string, error) {
	dir, err := rig.Cache("peers") // which the sandbox's user can read
	if err != nil {
		return nil, err
	}
	if err := rig.Command("gcc", "-O2", "-shared", "-fPIC", "-o", filepath.Join(dir, "replayer.so"), filepath.Join(parserDir, "replayer.c")); err != nil {
		return nil, err
	}
	table := [][]string{{"parser", "bytes", "AFL++, fork server", "AFL++, persistent", "binexec", "times the fork server", "times persistent"}}
	for _, p := range parsers() {
		row, err := p.race(ctx, core, dir, filepath.Join(r.Dir, p.name))
		if err != nil {
			return table, fmt.Errorf("%s: %w", p.name, err)
		}
		table = append(table, row)
	}
	return table, nil
}

func (p parser) race(ctx context.Context, core rig.Core, dir, out string) ([]string, error) {
	recipe, program := rig.Recipe{Name: p.name, DebianPackage: p.debianPackage, Driver: filepath.Join(parserDir, p.name+".c")}, filepath.Join(dir, p.name)
	builds, err := recipe.Instrument(ctx, dir, "persistent")
	if err != nil {
		return nil, err
	}
	if err := rig.Command("gcc", "-O2", "-s", "-o", program, recipe.Driver, "-l"+p.library); err != nil {
		return nil, err
	}
	input, err := p.input()
	if err != nil {
		return nil, err
	}
	mutants, err := writeMutants(dir, input)
	if err != nil {
		return nil, err
	}
	forking, forkingErr := aflRate(ctx, core, dir, input, filepath.Join(builds, "plain"), "@@")
	persistent, persistentErr := aflRate(ctx, core, dir, input, filepath.Join(builds, "persistent"))
	ours, err := mutantRate(ctx, program, out, mutants)
	if p.isHeldOut {
		p.name += " †"
	}
	return []string{
		p.name, strconv.Itoa(len(input)), forking.String(), persistent.String(), ours.String(), ours.over(forking).String(), ours.over(persistent).String(),
	}, errors.Join(forkingErr, persistentErr, err)
}

// writeMutants makes distinct ones, and the file that parsers/replayer.c reads.
func writeMutants(dir string, input []byte) (mutants [][]byte, err error) {
	var list []byte
	random, isMade := rand.New(rand.NewPCG(1, 1)), map[string]bool{string(input): true}
	for len(mutants) < mutantCount {
		if mutant := mutate(input, random); !isMade[string(mutant)] {
			isMade[string(mutant)], mutants = true, append(mutants, mutant)
			list = append(binary.LittleEndian.AppendUint16(list, uint16(len(mutant))), mutant...)
		}
	}
	return mutants, os.WriteFile(filepath.Join(dir, "mutants"), list, 0o644)
}

func aflRate(ctx context.Context, core rig.Core, dir string, input []byte, argv ...string) (figure, error) {
	result, err := rig.Fuzzing{
		Script: replayScript, Args: argv, Corpus: [][]byte{input}, Directories: []string{dir}, Limit: time.Minute,
		Env: []string{
			fmt.Sprint("LIMIT=", fuzzingTime.Seconds()), "MUTANTS=" + filepath.Join(dir, "mutants"),
			"AFL_CUSTOM_MUTATOR_LIBRARY=" + filepath.Join(dir, "replayer.so"), "AFL_CUSTOM_MUTATOR_ONLY=1", "AFL_DISABLE_TRIM=1",
		},
	}.Run(ctx, core)
	if err != nil {
		return figure{}, err
	}
	rate, err := strconv.ParseFloat(strings.TrimSpace(string(result.Stdout)), 64)
	if err != nil {
		err = fmt.Errorf("AFL++ gave no rate (%v): %s", result.Outcome, rig.Tail(result.Stderr))
	}
	return figure{value: rate}, err
}

// A givenMutants is the backlog of a search for seeds, which tries some inputs as it would its own mutants, and nothing else.
type givenMutants struct {
	engine.Backlog
	try func(w *engine.Worker)
}

func (g givenMutants) Next(w *engine.Worker) engine.Task {
	return func() engine.Yield {
		g.try(w)
		return engine.Yield{}
	}
}

// mutantRate counts the time to compile, and to take in what the mutants find.
func mutantRate(ctx context.Context, path, out string, mutants [][]byte) (rate figure, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	program, err := guest.Load(guest.Config{Program: path, Words: []string{"input"}})
	if err != nil {
		return rate, err
	}
	seeder, err := concolic.NewSeeder(program, concolic.Options{File: "input"})
	if err != nil {
		return rate, err
	}
	search, err := engine.New(program, engine.Options{Jobs: 1, Out: out}, []engine.Maker{func(s *engine.Search) (*engine.Part, error) {
		part, err := seeder.Join(s)
		if err == nil {
			part.Backlog = givenMutants{part.Backlog, func(w *engine.Worker) {
				const instructions = 1_000_000 // more than any of the inputs takes
				began, tried := time.Now(), 0
				for ; tried < len(mutants) && time.Since(began) < fuzzingTime; tried++ {
					seeder.Try(w, mutants[tried], instructions)
				}
				rate.value = float64(tried) / time.Since(began).Seconds()
				s.Queue.Stop(nil)
			}}
		}
		return part, err
	}})
	if err == nil {
		_, err = search.Run(ctx)
	}
	return rate, err
}
