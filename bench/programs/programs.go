package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A program is one of Debian's, with two builds of its source that binexec never sees.
type program struct {
	name, path string
	source     string // the package
	objects    string // the directory of the build whose lines count
	builds     string
}

// programs were fixed before anything was measured. Do not add, drop or move one for its result.
func programs() []*program {
	return []*program{
		{name: "sed", path: "/usr/bin/sed", source: "sed", objects: "sed"},
		{name: "grep", path: "/usr/bin/grep", source: "grep", objects: "src"},
		{name: "find", path: "/usr/bin/find", source: "findutils", objects: "find"},
		{name: "diff", path: "/usr/bin/diff", source: "diffutils", objects: "src"},
		{name: "patch", path: "/usr/bin/patch", source: "patch", objects: "src"},
		{name: "tar", path: "/usr/bin/tar", source: "tar", objects: "src"},
		{name: "m4", path: "/usr/bin/m4", source: "m4", objects: "src"},
		{name: "make", path: "/usr/bin/make", source: "make-dfsg", objects: "src"},
		{name: "bc", path: "/usr/bin/bc", source: "bc", objects: "bc"},
		{name: "lua", path: "/usr/bin/lua5.4", source: "lua5.4", objects: "objects"},
		{name: "sqlite3", path: "/usr/bin/sqlite3", source: "sqlite3", objects: "objects"},
		{name: "xmllint", path: "/usr/bin/xmllint", source: "libxml2", objects: "objects"},
	}
}

func (p *program) String() string { return p.name }

func (p *program) instrumented() string { return filepath.Join(p.builds, p.name) }

func (p *program) gcov() rig.GcovBuild {
	return rig.GcovBuild{Tree: filepath.Join(p.builds, "gcov"), Objects: p.objects, Program: "program"}
}

// build makes the two builds, once.
func (p *program) build(ctx context.Context) (err error) {
	if _, err := os.Stat(p.path); err != nil {
		return fmt.Errorf("install Debian's %s: %w", p.name, err)
	}
	if p.builds, err = rig.Cache("programs", "builds", p.name); err != nil {
		return err
	}
	if _, err := os.Stat(p.instrumented()); err == nil {
		return nil
	}
	log.Printf("building %s in %s; this takes up to a few minutes, once", p.name, p.builds)
	tree, err := rig.DebianSource(ctx, p.source)
	if err != nil {
		return err
	}
	return rig.RunBuild(exec.CommandContext(ctx, "sh", "bench/programs/build/build.sh", p.name, tree, p.builds), nil)
}
