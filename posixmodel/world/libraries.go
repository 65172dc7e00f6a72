package world

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/elffile"
)

// A module is a file that the dynamic loader maps.
type module struct {
	*elffile.File // its headers only
	guest         string
	neededBy      *module
}

// whole reads the file, and is empty if that has gone.
func (m *module) whole() *elffile.File {
	file, _ := elffile.Open(m.Path)
	return cmp.Or(file, new(elffile.File))
}

func (m *module) mentions(text string) bool { return bytes.Contains(m.whole().Data, []byte(text)) }

// A librarySearch finds libraries in the order of ld.so(8).
type librarySearch struct {
	*viewBuilder
	userDirs, systemDirs []string
	modules              []*module
	loaded               map[string]bool // by name, soname and host path
	isMusl               bool
	tries                int

	knowsHWCaps                bool
	levelsBeyond, usableLevels []string
	hasHWCaps                  map[string]bool // by directory
}

// The environment and a sysroot's configuration may come from a stranger's case.
const (
	maxTries      = 100_000 // of a path for a library
	maxConfigSize = 1 << 20
	maxConfigs    = 256
	maxRedirected = 1024 // libraries of one directory in glibc-hwcaps
)

func (b *viewBuilder) showLibraries(program *elffile.File, opts ViewOptions) error {
	s := &librarySearch{viewBuilder: b, loaded: make(map[string]bool), hasHWCaps: make(map[string]bool)}
	s.levelsBeyond, s.usableLevels = hwcapsLevels()
	main := &module{File: program, guest: b.Program}
	s.modules = []*module{main}
	if program.Interpreter != "" {
		if err := s.load(program.Interpreter, main); err != nil {
			return fmt.Errorf("%s: needs the interpreter (dynamic loader) %+q: %w; install it, or name the system that has it with --sysroot",
				program.Path, program.Interpreter, err)
		}
		s.knowsHWCaps = !opts.IsLegacy && s.modules[1].mentions(hwcapsDir)
	}
	s.isMusl = strings.HasPrefix(path.Base(program.Interpreter), "ld-musl-")
	s.userDirs = expandDirs(strings.ReplaceAll(LookupEnv(opts.Env, "LD_LIBRARY_PATH"), ";", ":"), main)
	s.systemDirs = s.configuredDirs(program.Interpreter)
	if program.Interpreter != "" {
		for name := range strings.FieldsSeq(strings.ReplaceAll(LookupEnv(opts.Env, "LD_PRELOAD"), ":", " ")) {
			_ = s.find(name, main) // the loader too goes on without it
		}
	}
	for i := 0; i < len(s.modules); i++ {
		m := s.modules[i]
		for _, name := range m.Needed {
			if err := s.find(name, m); err != nil {
				return fmt.Errorf("%s: needs the library %+q: %w; install it, or say where it is with --env LD_LIBRARY_PATH=/DIR or --sysroot",
					m.Path, name, err)
			}
		}
	}
	s.settleHWCaps()
	if b.sysroot != "" || b.flat != "" {
		b.launch = s.planLaunch()
	}
	return nil
}

var errNotFound = errors.New("not found")

func (s *librarySearch) find(name string, by *module) error {
	if s.loaded[name] || s.isMusl && isPartOfMusl(name) {
		return nil
	}
	if s.tries > maxTries {
		return fmt.Errorf("not found in %d tries", maxTries)
	}
	candidates := expandDirs(name, by)
	if !strings.Contains(name, "/") {
		for _, dir := range s.withHWCaps(s.searchPath(by)) {
			candidates = append(candidates, strings.TrimSuffix(dir, "/")+"/"+name)
		}
	}
	reason := errNotFound
	for _, guest := range candidates[:min(len(candidates), maxTries)] {
		s.tries++
		err := s.load(guest, by)
		if err == nil {
			s.loaded[name] = true
			return nil
		}
		if errors.Is(reason, errNotFound) {
			reason = err
		}
	}
	return reason
}

// isPartOfMusl reports whether musl's loader stands in for the library itself.
func isPartOfMusl(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	return slices.Contains([]string{"libc", "libm", "libpthread", "librt", "libdl", "libutil", "libxnet"}, stem)
}

func (s *librarySearch) searchPath(by *module) []string {
	var inherited []string
	for m := by; m != nil; m = m.neededBy {
		switch {
		case s.isMusl:
			inherited = append(inherited, expandDirs(m.RPath+":"+m.RunPath, m)...)
		case by.RunPath == "" && m.RunPath == "":
			inherited = append(inherited, expandDirs(m.RPath, m)...)
		}
	}
	if s.isMusl {
		return slices.Concat(s.userDirs, inherited, s.systemDirs)
	}
	return slices.Concat(inherited, s.userDirs, expandDirs(by.RunPath, by), s.systemDirs)
}

// load shows the library at a path of the guest, if there is a usable one.
func (s *librarySearch) load(guest string, by *module) error {
	resolved, missing, ok := s.walk(guest, s.hostFor)
	if !ok || !path.IsAbs(guest) {
		return errNotFound
	}
	if !s.loaded[resolved.Host] {
		file, err := elffile.OpenHeaders(resolved.Host)
		if err != nil {
			return err
		}
		s.loaded[resolved.Host], s.loaded[file.Soname] = true, true
		s.modules = append(s.modules, &module{File: file, guest: guest, neededBy: by})
		s.Libraries = append(s.Libraries, guest)
	}
	s.add(missing...)
	return nil
}

// expandDirs splits a search path and fills in its variables. Relative entries are
// dropped: they would be looked up in the guest's own working directory.
func expandDirs(list string, m *module) []string {
	var dirs []string
	seen := map[string]bool{}
	for entry := range strings.SplitSeq(list, ":") {
		for _, lib := range []string{"lib/x86_64-linux-gnu", "lib64", "lib"} { // $LIB differs by distribution
			values := map[string]string{"ORIGIN": m.guest[:strings.LastIndex(m.guest, "/")], "PLATFORM": "x86_64", "LIB": lib}
			dir := os.Expand(entry, func(name string) string {
				if value, known := values[name]; known {
					return value
				}
				return "$" + name
			})
			if path.IsAbs(dir) && !seen[dir] {
				dirs, seen[dir] = append(dirs, dir), true
			}
		}
	}
	return dirs
}

// LookupEnv returns the value of a variable, or "".
func LookupEnv(env []string, name string) (value string) {
	for _, entry := range env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

func (s *librarySearch) configuredDirs(interpreter string) []string {
	if s.isMusl {
		configured := strings.Fields(strings.ReplaceAll(s.readText("/etc/ld-musl-x86_64.path"), ":", " "))
		return append(configured, "/lib", "/usr/local/lib", "/usr/lib")
	}
	dirs := append(s.readConfig("/etc/ld.so.conf", make(map[string]bool)),
		"/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64", "/lib", "/usr/lib")
	if resolved, ok := s.Resolve(interpreter); ok {
		dirs = append(dirs, path.Dir(resolved)) // a loader with a prefix of its own looks there
	}
	return dirs
}

// readConfig returns the directories that a file like ld.so.conf lists.
func (s *librarySearch) readConfig(guest string, seen map[string]bool) []string {
	if seen[guest] || len(seen) == maxConfigs {
		return nil
	}
	seen[guest] = true
	var dirs []string
	for line := range strings.Lines(s.readText(guest)) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 || words[0] != "include" {
			if dir := strings.TrimSpace(line); path.IsAbs(dir) {
				dirs = append(dirs, dir)
			}
			continue
		}
		for _, pattern := range words[1:] {
			if s.tries++; s.tries > maxTries {
				return dirs
			}
			if !path.IsAbs(pattern) {
				pattern = path.Join(path.Dir(guest), pattern)
			}
			for _, name := range s.glob(pattern) {
				dirs = append(dirs, s.readConfig(name, seen)...)
			}
		}
	}
	return dirs
}

// glob expands wildcards in the last part of a guest's path.
func (s *librarySearch) glob(pattern string) []string {
	host, _ := s.HostPath(path.Dir(pattern))
	entries, _ := os.ReadDir(host)
	s.tries += len(entries)
	var names []string
	for _, e := range entries {
		if ok, _ := path.Match(path.Base(pattern), e.Name()); ok {
			names = append(names, path.Join(path.Dir(pattern), e.Name()))
		}
	}
	return names
}

// readText returns the contents of a guest's file, or nothing: configuration is optional.
func (s *librarySearch) readText(guest string) string {
	host, _ := s.HostPath(guest)
	if info, err := os.Stat(host); err != nil || !info.Mode().IsRegular() || info.Size() > maxConfigSize {
		return ""
	}
	data, _ := os.ReadFile(host)
	return string(data)
}
