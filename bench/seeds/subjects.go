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

const recipes = "bench/seeds/subjects"

// A parser is a program of Debian's, or a library that gets a driver.
type parser struct {
	name, debianPackage string
	program, library    string
	args                []string
}

func parsers() []parser {
	return []parser{
		{name: "readelf", debianPackage: "binutils", program: "/usr/bin/readelf", args: []string{"-a", "@@"}},
		{name: "libyaml", debianPackage: "libyaml-dev", library: "yaml", args: []string{"@@"}},
		{name: "libpng", debianPackage: "libpng-dev", library: "png", args: []string{"@@"}},
		{name: "libtasn1", debianPackage: "libtasn1-6-dev", library: "tasn1", args: []string{"@@"}},
	}
}

// A subject is a parser with its builds. binexec sees only the program.
type subject struct {
	parser
	dir string // holds the instrumented builds
}

func (s subject) plain() string  { return filepath.Join(s.dir, "plain") }
func (s subject) cmplog() string { return filepath.Join(s.dir, "cmplog") }

func prepareSubjects(ctx context.Context, names string) (subjects []subject, err error) {
	chosen, err := rig.Pick("-programs", names, parsers(), func(p parser) string { return p.name })
	if err != nil {
		return nil, err
	}
	if _, err := exec.LookPath("afl-fuzz"); err != nil {
		return nil, fmt.Errorf("install Debian's package afl++: %w", err)
	}
	for _, p := range chosen {
		s := subject{parser: p}
		if err := s.build(ctx); err != nil {
			return nil, fmt.Errorf("building %s: %w", s.name, err)
		}
		subjects = append(subjects, s)
	}
	return subjects, nil
}

// build instruments Debian's source, once for each version that is installed, and links the driver.
func (s *subject) build(ctx context.Context) error {
	installed, err := rig.Output("dpkg-query", "-W", "-f", "${source:Package}=${source:Version}", s.debianPackage+":amd64")
	if err != nil {
		return fmt.Errorf("install Debian's package %s: %w", s.debianPackage, err)
	}
	cache, err := rig.Cache("seeds")
	if err != nil {
		return err
	}
	source, version, _ := strings.Cut(installed, "=")
	s.dir = filepath.Join(cache, s.name+"-"+version)
	if _, err := os.Stat(s.cmplog()); err != nil {
		log.Printf("instrumenting %s in %s; this takes up to a few minutes, once", source, s.dir)
		if err := rig.RunBuild(exec.CommandContext(ctx, "sh", filepath.Join(recipes, "build.sh"), s.name, source, s.dir), nil); err != nil {
			return err
		}
	}
	if s.library == "" {
		return nil
	}
	// The path is the same in every run, since its length moves the stack.
	s.program = filepath.Join(cache, s.name)
	return rig.Command("gcc", "-O2", "-s", "-o", s.program, filepath.Join(recipes, s.name+".c"), "-l"+s.library)
}
