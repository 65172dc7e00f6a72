package testcase

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/hostfile"
	"github.com/binexec/binexec/posixmodel/world"
)

// attributes keeps git from changing the line ends of what a run read and printed.
const attributesFile, attributes = ".gitattributes", casesDir + "/** -text -ident\n"

// prepareToMove readies the directory for being committed, once its first case shows what that needs.
func (s *Store) prepareToMove(first *Case) {
	out, _ := filepath.Abs(s.dir) // without it, the cases have no root
	s.root = rootOf(out, first.HostPaths())
	if !hostfile.Has(s.dir, attributesFile) {
		_ = s.WriteFile(attributesFile, []byte(attributes)) // writing the case reports a failure
	}
}

// HostPaths returns the files and directories that a case needs, its program first.
func (c *Case) HostPaths() []string {
	paths := append([]string{c.Program, c.Sysroot}, c.Mounts...)
	for _, setting := range c.Input.Env {
		if name, value, _ := strings.Cut(setting, "="); name == "LD_LIBRARY_PATH" || name == "LD_PRELOAD" {
			paths = append(paths, filepath.SplitList(value)...)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// Repository returns the top of the working copy that holds an absolute path, or nothing.
func Repository(path string) string {
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if hostfile.Has(dir, ".git", ".hg", ".jj", ".svn") {
			return dir
		}
	}
	return ""
}

// rootOf returns the directory that an output directory is likely to move with: a repository
// with any of the paths, or else the innermost directory that it shares with one.
func rootOf(out string, paths []string) string {
	holdsAny := func(dir string) bool {
		return dir != "" && slices.ContainsFunc(paths, func(path string) bool { return world.Within(path, dir) })
	}
	for _, path := range append([]string{out}, paths...) {
		if dir := Repository(path); holdsAny(dir) {
			return dir
		}
	}
	for dir := filepath.Dir(out); dir != filepath.Dir(dir) && dir != "/usr" && dir != "/usr/local"; dir = filepath.Dir(dir) {
		if holdsAny(dir) {
			return dir
		}
	}
	return ""
}
