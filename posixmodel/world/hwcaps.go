package world

import (
	"os"
	"path"
	"slices"

	"golang.org/x/sys/cpu"
)

// hwcapsDir holds builds of a directory's libraries for newer processors. glibc's loader looks there since 2.33.
const hwcapsDir = "glibc-hwcaps"

// hwcapsLevels returns the directories in hwcapsDir, best first: those whose builds the model or the host
// cannot run, and those that both can. The model has no AVX-512.
func hwcapsLevels() (beyond, usable []string) {
	levels, x := []string{"x86-64-v4", "x86-64-v3", "x86-64-v2"}, &cpu.X86
	best := 1
	switch {
	case !x.HasSSE42 || !x.HasPOPCNT || !x.HasCX16:
		best = 3
	case !x.HasAVX2 || !x.HasBMI2 || !x.HasFMA:
		best = 2
	}
	return levels[:best], levels[best:]
}

// withHWCaps puts before each directory those of its subdirectories that the loader prefers to it.
func (s *librarySearch) withHWCaps(dirs []string) []string {
	if !s.knowsHWCaps {
		return dirs
	}
	var all []string
	for _, dir := range dirs {
		if _, known := s.hasHWCaps[dir]; !known {
			s.tries++
			_, _, s.hasHWCaps[dir] = s.walk(dir+"/"+hwcapsDir, s.hostFor)
		}
		if s.hasHWCaps[dir] {
			for _, level := range s.usableLevels {
				all = append(all, dir+"/"+hwcapsDir+"/"+level)
			}
		}
		all = append(all, dir)
	}
	return all
}

// settleHWCaps makes the loader take the same builds on the host's processor as on the model's.
func (s *librarySearch) settleHWCaps() {
	if !s.knowsHWCaps {
		return
	}
	for _, m := range s.modules {
		s.withHWCaps(s.searchPath(m))
		s.UsesHWCaps = s.UsesHWCaps || IsInHWCaps(m.guest)
	}
	for dir, has := range s.hasHWCaps {
		if !has {
			continue
		}
		for _, level := range s.levelsBeyond {
			if !s.isAskedFor(dir + "/" + hwcapsDir + "/" + level) {
				s.redirectLevel(dir, level)
			}
		}
		isShown := func(level string) bool { _, ok := s.HostPath(dir + "/" + hwcapsDir + "/" + level); return ok }
		s.UsesHWCaps = s.UsesHWCaps || slices.ContainsFunc(s.usableLevels, isShown) && s.mayLoadLater()
	}
}

// isAskedFor reports whether LD_LIBRARY_PATH names a directory, so that it is searched on any processor.
func (s *librarySearch) isAskedFor(dir string) bool {
	resolved, ok := s.Resolve(dir)
	return ok && slices.ContainsFunc(s.userDirs, func(user string) bool { other, _ := s.Resolve(user); return other == resolved })
}

// IsInHWCaps reports whether a library's path is that of a build for newer processors.
func IsInHWCaps(library string) bool { return path.Base(path.Dir(path.Dir(library))) == hwcapsDir }

// mayLoadLater reports whether a module other than the loader and libc names dlopen.
func (s *librarySearch) mayLoadLater() bool {
	return slices.ContainsFunc(s.modules, func(m *module) bool {
		return m != s.modules[1] && m.mentions("dlopen\x00") && len(m.whole().Lookup("dlopen")) == 0
	})
}

// redirectLevel covers a level's directory with links to the best builds that are usable.
// It would not do to leave it empty, since ld.so.cache names the files in it.
func (s *librarySearch) redirectLevel(dir, level string) {
	resolved, _, _ := s.walk(dir+"/"+hwcapsDir+"/"+level, nil)
	entries, err := os.ReadDir(resolved.Host)
	if err != nil || path.Base(resolved.Guest) != level || path.Base(path.Dir(resolved.Guest)) != hwcapsDir {
		return
	}
	s.Mounts = slices.DeleteFunc(s.Mounts, func(m Mount) bool { return Within(m.Guest, resolved.Guest) })
	s.Mounts = append(s.Mounts, Mount{Guest: resolved.Guest, IsBlank: true})
	for _, e := range entries[:min(len(entries), maxRedirected)] {
		for _, other := range s.withHWCaps([]string{dir}) {
			if build, _, ok := s.walk(other+"/"+e.Name(), nil); ok && build.Host != "" {
				s.Mounts = append(s.Mounts, Mount{Guest: path.Join(resolved.Guest, e.Name()), Link: build.Guest})
				break
			}
		}
	}
}
