package world

import (
	"path"
	"slices"
	"strings"
)

// A Launch says how to start the program of a sysroot outside the view, with the loader and the libraries that it has inside.
// Its paths are the host's.
type Launch struct {
	Program string
	Loader  string   // empty for a static program
	Dirs    []string // for --library-path
	Preload []string // the libraries that a search of Dirs would miss, in the order of loading
	// Old loaders lack the options --preload and --argv0.
	CanPreload, CanSetName bool
}

// Launch returns nil unless the view has a sysroot.
func (v *View) Launch() *Launch { return v.launch }

func (s *librarySearch) planLaunch() *Launch {
	l := &Launch{Program: s.hostExecuted}
	if s.modules[0].Interpreter == "" {
		return l
	}
	loader, libraries := s.modules[1], s.modules[2:]
	l.Loader = loader.Path
	l.CanPreload = s.isMusl || loader.mentions("--preload")
	l.CanSetName = s.isMusl || loader.mentions("--argv0")
	for _, m := range libraries {
		if dir := path.Dir(m.Path); !slices.Contains(l.Dirs, dir) {
			l.Dirs = append(l.Dirs, dir)
		}
	}
	// glibc tries a DT_RPATH first, and would find the host's files there.
	isOverruled := !s.isMusl && slices.ContainsFunc(s.modules, func(m *module) bool { return m.RPath != "" && m.RunPath == "" })
	for _, m := range libraries {
		if isOverruled || firstIn(l.Dirs, path.Base(m.guest)) != m.Path {
			l.Preload = append(l.Preload, m.Path)
		}
	}
	return l
}

// firstIn returns the real path of the first file of a name in some directories of the host.
func firstIn(dirs []string, name string) string {
	for _, dir := range dirs {
		if file, err := realPath(path.Join(dir, name)); err == nil {
			return file
		}
	}
	return ""
}

// IsExpressible is false if a loader would split a path in two, or expand a part of it.
func (l *Launch) IsExpressible() bool {
	return !strings.ContainsAny(strings.Join(l.Dirs, ""), ":;$") && !strings.ContainsAny(strings.Join(l.Preload, ""), " \t\n")
}
