package main

import (
	"fmt"
	"path/filepath"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A subject is a program and the size of its symbolic standard input.
type subject struct {
	name, path string
	inputSize  int
}

// words end binexec's command line.
func (s subject) words() []string {
	return []string{"--", s.path, "--sym-stdin", fmt.Sprint(s.inputSize)}
}

func subjectNamed(name string) (subject, error) {
	switch name {
	case "bc":
		root, err := rig.Debian("bc")
		return subject{name, filepath.Join(root, "usr/bin/bc"), 32}, err
	case "libyaml":
		path, err := driver("yaml", "libyaml-dev", "libyaml.a")
		return subject{name, path, 32}, err
	case "libosip2":
		path, err := driver("osip", "libosip2-dev", "libosipparser2.a")
		return subject{name, path, 64}, err
	}
	return subject{}, fmt.Errorf("no program is named %q; there are bc, libyaml and libosip2", name)
}

// driver links Debian's static build of a library, so that its blocks count as the program's own.
func driver(name, debianPackage, archive string) (string, error) {
	root, err := rig.Debian(debianPackage)
	if err != nil {
		return "", err
	}
	return compile(name, "bench/chop/drivers/"+name+".c",
		"-I", filepath.Join(root, "usr/include"), filepath.Join(root, "usr/lib/x86_64-linux-gnu", archive))
}

// compile gives a program the same path in every run, since its length moves the stack.
func compile(name string, args ...string) (string, error) {
	dir, err := rig.Cache("chop")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, rig.Command("gcc", append([]string{"-O2", "-o", path}, args...)...)
}
