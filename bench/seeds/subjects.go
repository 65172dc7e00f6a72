package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/binexec/binexec/bench/internal/rig"
)

const drivers = "bench/seeds/subjects"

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
	for _, p := range chosen {
		s := subject{parser: p}
		if err := s.build(ctx); err != nil {
			return nil, fmt.Errorf("building %s: %w", s.name, err)
		}
		subjects = append(subjects, s)
	}
	return subjects, nil
}

// build instruments Debian's source, and links the driver.
func (s *subject) build(ctx context.Context) error {
	cache, err := rig.Cache("seeds")
	if err != nil {
		return err
	}
	recipe := rig.Recipe{Name: s.name, DebianPackage: s.debianPackage}
	if s.library != "" {
		recipe.Driver = filepath.Join(drivers, s.name+".c")
	}
	if s.dir, err = recipe.Instrument(ctx, cache, "cmplog"); err != nil || s.library == "" {
		return err
	}
	// The path is the same in every run, since its length moves the stack.
	s.program = filepath.Join(cache, s.name)
	return rig.Command("gcc", "-O2", "-s", "-o", s.program, recipe.Driver, "-l"+s.library)
}
