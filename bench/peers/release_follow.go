package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A followed is a command that parses the file "input". A library's driver is that of bench/seeds.
type followed struct {
	command       string
	debianPackage string
	write         func(catalogue, io.Writer) error
	isHeldOut     bool // of the tuning
}

// followedCommands were fixed before anything was measured. Do not add or drop one for its result.
func followedCommands() []followed {
	return []followed{
		{"jq . input", "jq", catalogue.asJSON, false},
		{"libyaml input", "libyaml-dev", catalogue.asYAML, false},
		{"libpng input", "libpng-dev", catalogue.asPNG, false},
		{"readelf -a input", "binutils", catalogue.asObject, false},
		{"xmllint input", "libxml2-utils", catalogue.asXML, false},
		{"sqlite3 -init input :memory:", "sqlite3", catalogue.asSQL, false},
		{"djpeg input", "libjpeg-turbo-progs", catalogue.asJPEG, true},
		{"as input", "binutils", catalogue.asAssembly, true},
		{"unzip -t input", "unzip", catalogue.asZip, true},
	}
}

// followMeasurements time following alone, with BenchmarkFollow of search/concolic and its counterpart in testdata.
func followMeasurements(r *rig.Rig) (all []measurement, err error) {
	current, released := filepath.Join(r.Dir, "follow.test"), filepath.Join(r.Dir, "follow-released.test")
	err = errors.Join(rig.Command("go", "test", "-trimpath", "-c", "-o", current, "./search/concolic"), rig.InRelease(func(tree string) error {
		return errors.Join(
			rig.Command("cp", "bench/peers/testdata/follow_"+release+"_test.go.txt", filepath.Join(tree, "internal/seeds/follow_test.go")),
			rig.Command("go", "test", "-C", tree, "-trimpath", "-c", "-o", released, "./internal/seeds"))
	}))
	if err != nil {
		return nil, err
	}
	for _, f := range followedCommands() {
		name := strings.Fields(f.command)[0]
		args, err := f.prepare(filepath.Join(r.Dir, "follow", name))
		if err != nil {
			return nil, fmt.Errorf("%s, of Debian's package %s: %w", name, f.debianPackage, err)
		}
		var releasedChoices float64
		all = append(all, measurement{program: name, isHeldOut: f.isHeldOut, take: func(ctx context.Context, b build) ([]reading, error) {
			if b.binexec != r.Binexec {
				figures, err := benchmarkFollow(ctx, b.core, released, args)
				releasedChoices = figures["choices"]
				return followingRate(figures), err
			}
			figures, err := benchmarkFollow(ctx, b.core, current, args)
			if err == nil && figures["choices"] < releasedChoices {
				err = fmt.Errorf("it records %v choices, and the release %v", figures["choices"], releasedChoices)
			}
			return followingRate(figures), err
		}})
	}
	return all, nil
}

// prepare returns the arguments of BenchmarkFollow. No two inputs have the same content, which would flatter a cache.
func (f followed) prepare(dir string) (args []string, err error) {
	argv, inputs := strings.Fields(f.command), filepath.Join(dir, "inputs")
	if err := os.MkdirAll(inputs, 0o755); err != nil {
		return nil, err
	}
	for i := range uint64(1 + followedInputs) {
		var input bytes.Buffer
		if err := f.write(newCatalogue(i), &input); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(inputs, fmt.Sprintf("%02d", i)), input.Bytes(), 0o644); err != nil {
			return nil, err
		}
	}
	program := filepath.Join(dir, argv[0])
	if library, ok := strings.CutPrefix(argv[0], "lib"); ok {
		err = rig.Command("gcc", "-O2", "-s", "-o", program, "bench/seeds/subjects/"+argv[0]+".c", "-l"+library)
	} else {
		program, err = exec.LookPath(filepath.Join("/usr/bin", argv[0]))
	}
	return slices.Concat([]string{inputs, program}, argv[1:]), err
}

const followedInputs = 20

// benchmarkFollow returns the figures by their units.
func benchmarkFollow(ctx context.Context, core rig.Core, test string, args []string) (map[string]float64, error) {
	used, err := rig.Measure(ctx, []rig.Core{core}, test, append([]string{"-test.run=^$", "-test.bench=Follow", "-test.benchtime=1x"}, args...)...)
	figures := map[string]float64{}
	for _, match := range regexp.MustCompile(`([0-9.]+) (ns/op|choices)`).FindAllSubmatch(used.Stdout, -1) {
		figures[string(match[2])], _ = strconv.ParseFloat(string(match[1]), 64)
	}
	if err == nil && figures["choices"] == 0 {
		err = fmt.Errorf("nothing was followed: %s%s", used.Stdout, used.Stderr)
	}
	return figures, err
}

func followingRate(figures map[string]float64) []reading {
	return []reading{{measure: "following, inputs a second", value: followedInputs * 1e9 / figures["ns/op"], isRate: true}}
}
