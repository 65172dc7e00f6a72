package rig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// KLEEInput returns the symbolic input that KLEE's authors publish for a program of coreutils.
func KLEEInput(program string) string {
	switch program {
	case "dd":
		return "--sym-args 0 3 10 --sym-files 1 8 --sym-stdin 8 --sym-stdout"
	case "dircolors", "od", "printf":
		return "--sym-args 0 3 10 --sym-files 2 12 --sym-stdin 12 --sym-stdout"
	case "echo":
		return "--sym-args 0 4 300 --sym-files 2 30 --sym-stdin 30 --sym-stdout"
	case "expr":
		return "--sym-args 0 1 10 --sym-args 0 3 2 --sym-stdout"
	case "mknod":
		return "--sym-args 0 1 10 --sym-args 0 3 2 --sym-files 1 8 --sym-stdin 8 --sym-stdout"
	case "pathchk":
		return "--sym-args 0 1 2 --sym-args 0 1 300 --sym-files 1 8 --sym-stdin 8 --sym-stdout"
	}
	return "--sym-args 0 1 10 --sym-args 0 2 2 --sym-files 1 8 --sym-stdin 8 --sym-stdout"
}

// DebianCoreutils returns the paths of the programs in Debian's package, in order of name.
func DebianCoreutils() ([]string, error) {
	listing, err := Output("dpkg", "-L", "coreutils")
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(strings.Fields(listing), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || !info.Mode().IsRegular() || !strings.HasSuffix(filepath.Dir(path), "bin")
	})
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) })
	return paths, nil
}
