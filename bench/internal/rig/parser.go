package rig

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Parser is a program of Debian's, or a library that gets a driver.
type Parser struct {
	Recipe
	Program string // what binexec sees; Build sets it for a library
	Library string // as the linker names it
	Args    []string
}

// Readelf is Debian's readelf -a.
func Readelf() Parser {
	return Parser{Recipe: Recipe{Name: "readelf", DebianPackage: "binutils"}, Program: "/usr/bin/readelf", Args: []string{"-a", "@@"}}
}

// Library is a library of Debian's, whose driver is NAME.c in a directory.
func Library(drivers, name, debianPackage, library string) Parser {
	recipe := Recipe{Name: name, DebianPackage: debianPackage, Driver: filepath.Join(drivers, name+".c")}
	return Parser{Recipe: recipe, Library: library, Args: []string{"@@"}}
}

// Build instruments Debian's source for CmpLog, and links the driver, below a directory of the cache.
func (p *Parser) Build(ctx context.Context, below string) (Target, error) {
	cache, err := Cache(below)
	if err != nil {
		return Target{}, err
	}
	dir, err := p.Instrument(ctx, cache, "cmplog")
	if err == nil && p.Library != "" {
		// The path is the same in every run, since its length moves the stack.
		p.Program = filepath.Join(cache, p.Name)
		err = Command("gcc", "-O2", "-s", "-o", p.Program, p.Driver, "-l"+p.Library)
	}
	if err != nil {
		return Target{}, fmt.Errorf("building %s: %w", p.Name, err)
	}
	return Target{Plain: filepath.Join(dir, "plain"), Cmplog: filepath.Join(dir, "cmplog"), Args: p.Args}, nil
}

// Seeds returns the corpus of an output directory, oldest first, and when each file was written.
func Seeds(out string) (inputs [][]byte, written []time.Time, err error) {
	entries, err := os.ReadDir(filepath.Join(out, "corpus"))
	if err != nil {
		return nil, nil, err
	}
	files := make([]os.FileInfo, len(entries))
	for i, entry := range entries {
		if files[i], err = entry.Info(); err != nil {
			return nil, nil, err
		}
	}
	slices.SortStableFunc(files, func(a, b os.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(out, "corpus", file.Name()))
		if err != nil {
			return nil, nil, err
		}
		inputs, written = append(inputs, data), append(written, file.ModTime())
	}
	return inputs, written, nil
}
