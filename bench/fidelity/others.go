package main

import (
	"path/filepath"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A subject is a program to cover, with the words that follow it.
type subject struct {
	name, path string
	words      string
}

const (
	anyInput = "--sym-args 0 3 8 --sym-files 2 16 --sym-stdin 16"
	// withDWARF is optimised, and has its debugging data.
	withDWARF = "coreutils=8.31=h516909a_0"
)

// others returns the subjects beside Debian's coreutils.
func others(r *rig.Rig) (subjects []subject, err error) {
	const stripped = "sed grep mawk gawk find diff gzip xz bc m4 make tar sqlite3 perl dash busybox readelf patch ed troff eqn tbl pic" // the last four are C++
	for name := range strings.FieldsSeq(stripped) {
		if path, ok := systemProgram(name); ok {
			subjects = append(subjects, subject{name, path, anyInput})
		}
	}
	prefix, err := rig.Conda(withDWARF)
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsSeq("date dd du expr factor ls numfmt od pr printf sha1sum sort stat tr") {
		subjects = append(subjects, subject{name + " -g", filepath.Join(prefix, "bin", name), rig.KLEEInput(name)})
	}
	uutils, err := rig.Debian("rust-coreutils")
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsSeq("cut printf sort") {
		subjects = append(subjects, subject{"uutils " + name, filepath.Join(uutils, "usr/bin/coreutils"), name + " " + anyInput})
	}
	for _, build := range []string{
		"g++ -std=c++17 -O2 -g bench/fidelity/subjects/words.cpp", "clang++ -std=c++17 -O2 -g bench/fidelity/subjects/words.cpp",
		"rustc -O -g testbins/languages/parse.rs", "go build testbins/languages/channels.go",
	} {
		words := strings.Fields(build)
		source := words[len(words)-1]
		path := filepath.Join(r.Dir, filepath.Base(source)+"."+words[0])
		if err := rig.Command(words[0], append(words[1:len(words)-1:len(words)-1], "-o", path, source)...); err != nil {
			return nil, err
		}
		subjects = append(subjects, subject{filepath.Base(path), path, "--sym-args 0 1 6 --sym-stdin 16"})
	}
	return subjects, nil
}
