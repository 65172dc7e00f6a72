package rig

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
)

// A Recipe of bench/recipes builds Debian's source of an installed package for AFL++.
type Recipe struct {
	Name, DebianPackage string
	Driver              string // a C file with main, unless the source has its own
}

// Instrument returns a directory below cache with the builds "plain" and variant. It makes them once for each version.
func (r Recipe) Instrument(ctx context.Context, cache, variant string) (dir string, err error) {
	if _, err := exec.LookPath("afl-fuzz"); err != nil {
		return "", fmt.Errorf("install Debian's package afl++: %w", err)
	}
	installed, err := Output("dpkg-query", "-W", "-f", "${source:Package}=${source:Version}", r.DebianPackage+":amd64")
	if err != nil {
		return "", fmt.Errorf("install Debian's package %s: %w", r.DebianPackage, err)
	}
	source, version, _ := strings.Cut(installed, "=")
	dir = filepath.Join(cache, r.Name+"-"+version)
	if _, err := os.Stat(filepath.Join(dir, variant)); err == nil {
		return dir, nil
	}
	if r.Driver != "" {
		if r.Driver, err = filepath.Abs(r.Driver); err != nil {
			return "", err
		}
	}
	log.Printf("instrumenting %s in %s; this takes up to a few minutes, once", source, dir)
	return dir, RunBuild(exec.CommandContext(ctx, "sh", "bench/recipes/build.sh", r.Name, source, dir, r.Driver, variant), nil)
}

// DebianSource returns the tree of a source package of Debian 12, which it fetches once.
func DebianSource(ctx context.Context, name string) (tree string, err error) {
	cache, err := Cache("sources")
	if err != nil {
		return "", err
	}
	tree = filepath.Join(cache, name)
	if _, err := os.Stat(tree); err == nil {
		return tree, nil
	}
	return tree, RunBuild(exec.CommandContext(ctx, "sh", "bench/recipes/fetch.sh", name, tree), nil)
}

// A Fuzzing is a shell script that runs a fuzzer, with the corpus in ./in.
type Fuzzing struct {
	Script      string
	Args, Env   []string
	Corpus      [][]byte
	Files       map[string][]byte
	Directories []string // of the host, which the script reads
	Writable    []string // likewise, which it may change
	Limit       time.Duration
}

// Run runs the script in the sandbox, on one core.
func (f Fuzzing) Run(ctx context.Context, core Core) (world.Result, error) {
	const mode = syscall.S_IFREG | 0o644
	var files []world.File
	for i, data := range f.Corpus {
		files = append(files, world.File{Path: "in/" + inputName(i), Mode: mode, Data: data})
	}
	for path, data := range f.Files {
		files = append(files, world.File{Path: path, Mode: mode, Data: data})
	}
	files, err := world.Tree(files)
	if err != nil {
		return world.Result{}, err
	}
	box, _, err := Sandbox("/usr/bin/taskset", world.ViewOptions{Mounts: f.Directories})
	if err != nil {
		return world.Result{}, err
	}
	defer box.Close()
	env := append(world.DefaultEnv(), "AFL_NO_UI=1", "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1")
	return box.Run(ctx, world.Input{
		Argv: append([]string{"taskset", "-c", fmt.Sprint(core), "sh", "-c", f.Script, "sh"}, f.Args...),
		Env:  append(env, f.Env...), Files: files, Streams: world.DefaultStreams(),
	}, sandbox.Options{Timeout: f.Limit, Writable: f.Writable, AllAddresses: true})
}

func inputName(index int) string { return fmt.Sprintf("%06d", index) }
