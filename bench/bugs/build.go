package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
)

const drivers = "bench/bugs/drivers"

// buildScript gets the compiler's arguments. Only the name of the driver's function is left in the stripped build.
const buildScript = `
set -- -O2 -w -iquote . "$@" -lm
gcc -DPLAIN -Wl,--export-dynamic-symbol=LLVMFuzzerTestOneInput -o "$OUT/binexec" "$@"
strip -o "$OUT/stripped" "$OUT/binexec"
clang -gline-tables-only -fsanitize=address,fuzzer -o "$OUT/libfuzzer" "$@"
AFL_QUIET=1 AFL_USE_ASAN=1 afl-clang-fast -g0 -fsanitize=fuzzer -o "$OUT/afl" "$@"
`

// A target is a bug with a build for each tool.
type target struct {
	bug
	dir string
}

func (t target) program(build string) string { return filepath.Join(t.dir, build) }

// prepare builds a bug once, and checks its proof.
func prepare(ctx context.Context, core rig.Core, b bug) (target, error) {
	cache, err := rig.Cache("bugs", "builds")
	if err != nil {
		return target{}, err
	}
	driver, err := rig.Digest(filepath.Join(drivers, b.driver), filepath.Join(drivers, "driver.h"))
	if err != nil {
		return target{}, err
	}
	t := target{b, filepath.Join(cache, b.name+"-"+rig.ShortHash(fmt.Append(nil, b, driver, buildScript)))}
	proved := filepath.Join(t.dir, "proved")
	if _, err := os.Stat(proved); err == nil {
		return t, nil
	}
	log.Printf("building %s", b.name)
	if err := t.build(ctx); err != nil {
		return t, err
	}
	if err := t.prove(ctx, core); err != nil {
		return t, err
	}
	return t, os.WriteFile(proved, nil, 0o644)
}

func (t target) build(ctx context.Context) error {
	original, err := rig.DebianSource(ctx, t.source)
	if err != nil {
		return err
	}
	driver, err := filepath.Abs(filepath.Join(drivers, t.driver))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(t.dir, 0o755); err != nil {
		return err
	}
	tree := filepath.Join(t.dir, "source")
	defer os.RemoveAll(tree)
	if err := rig.Command("cp", "-RT", original, tree); err != nil {
		return err
	}
	if err := t.plant(tree); err != nil {
		return err
	}
	command := exec.CommandContext(ctx, "sh", append([]string{"-ec", t.generate + buildScript, "sh", driver}, strings.Fields(t.arguments)...)...)
	command.Dir, command.Env = tree, append(os.Environ(), "OUT="+t.dir)
	return rig.RunBuild(command, nil)
}

// plant puts the bug into a copy of the source.
func (b bug) plant(tree string) error {
	if b.without != "" {
		if err := rig.Command("patch", "--force", "--reverse", "-p1", "-d", tree, "-i", "debian/patches/"+b.without); err != nil {
			return err
		}
	}
	for _, e := range b.edits {
		path := filepath.Join(tree, e.file)
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		before, after, isThere := strings.Cut(string(text), e.old)
		if !isThere {
			return fmt.Errorf("%s lacks %q", e.file, e.old)
		}
		if err := os.WriteFile(path, []byte(before+e.new+after), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func prepareAll(ctx context.Context, core rig.Core, chosen []bug) ([]target, error) {
	targets := make([]target, len(chosen))
	var jobs []rig.Job
	for i, b := range chosen {
		jobs = append(jobs, func(ctx context.Context, core rig.Core) (err error) {
			if targets[i], err = prepare(ctx, core, b); err != nil {
				return fmt.Errorf("building %s: %w", b.name, err)
			}
			return nil
		})
	}
	return targets, rig.RunJobs(ctx, []rig.Core{core}, jobs)
}
