package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A subject is a program of coreutils.
type subject struct {
	name      string
	changes   int
	isHeldOut bool
}

func subjects() []subject { return []subject{{"seq", 34, false}, {"tr", 33, false}, {"od", 33, true}} }

func (s subject) label() string {
	if s.isHeldOut {
		return s.name + " †"
	}
	return s.name
}

// builds are a subject's binaries.
type builds struct {
	Unchanged string
	Changed   []changedBuild
}

type changedBuild struct{ Path, Change string }

// build makes them once.
func (s subject) build(ctx context.Context) (builds, error) {
	// Any program brings the libraries with it.
	tree, err := rig.CoreutilsBuild{Name: "O2", CFlags: "-O2", Goal: "src/true"}.Tree(ctx)
	if err != nil {
		return builds{}, err
	}
	dir, err := rig.Cache("suites", "builds", s.name)
	if err != nil {
		return builds{}, err
	}
	return rig.Resume(rig.Journal{Dir: dir}, "builds", func() (builds, error) { return s.buildIn(ctx, tree, dir) })
}

func (s subject) buildIn(ctx context.Context, tree, dir string) (b builds, err error) {
	const seed = 1
	log.Printf("building %d changes of %s in %s, once", s.changes, s.name, dir)
	data, err := os.ReadFile(filepath.Join(tree, "src", s.name+".c"))
	if err != nil {
		return b, err
	}
	source := string(data)
	b.Unchanged = filepath.Join(dir, s.name)
	digest, err := compile(ctx, tree, source, b.Unchanged)
	if err != nil {
		return b, err
	}
	seen, possible, random := map[string]bool{digest: true}, possibleChanges(source), rand.New(rand.NewPCG(seed, 0))
	for len(b.Changed) < s.changes && ctx.Err() == nil {
		c, path := draw(random, possible), fmt.Sprint(b.Unchanged, "-", len(b.Changed))
		if digest, err := compile(ctx, tree, c.apply(source), path); err == nil && !seen[digest] {
			seen[digest], b.Changed = true, append(b.Changed, changedBuild{path, c.describe(source)})
		}
	}
	return b, ctx.Err()
}

func compile(ctx context.Context, tree, source, binary string) (digest string, err error) {
	gcc := exec.CommandContext(ctx, "gcc", "-O2", "-s", "-w", "-Ilib", "-Isrc", "-o", binary, "-xc", "-", "-xnone", "src/libver.a", "lib/libcoreutils.a")
	gcc.Dir, gcc.Stdin = tree, strings.NewReader(source)
	if err := rig.RunBuild(gcc, nil); err != nil {
		return "", err
	}
	return rig.Digest(binary)
}
