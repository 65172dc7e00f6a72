package replay

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// A move says that a case's root directory has been cloned, copied or renamed. It is zero if not.
type move struct {
	from, to string
	extra    []world.Mount // what the view needs to make up for it
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// findMove looks, above the directory of a case, for one that has taken the place of its root.
func findMove(dir string, c *testcase.Case) move {
	dir, err := filepath.Abs(dir)
	if err != nil || !filepath.IsAbs(c.Root) || c.Root != filepath.Clean(c.Root) || c.Root == "/" {
		return move{}
	}
	repository, candidates := testcase.Repository(dir), []string(nil)
	for above := filepath.Dir(dir); above != "/"; above = filepath.Dir(above) {
		if isSameDirectory(above, c.Root) {
			if !world.Within(repository, above) || repository == above {
				return move{}
			}
			break // the case is in a clone or a work tree below its root
		}
		candidates = append(candidates, above)
	}
	if slices.Contains(candidates, repository) {
		// Nothing may be built yet in a clone, but it has this case where the original has.
		if exists(c.Root+dir[len(repository):]) && testcase.Repository(c.Root) == c.Root {
			return move{from: c.Root, to: repository}
		}
		candidates = slices.Insert(candidates, 0, repository)
	}
	for _, to := range candidates {
		m := move{from: c.Root, to: to}
		if slices.ContainsFunc(c.HostPaths(), func(path string) bool { return world.Within(path, m.from) && path != m.from && exists(m.path(path)) }) {
			return m.widened(repository)
		}
	}
	if repository != "" && !exists(c.Root) {
		return move{from: c.Root, to: repository}
	}
	return move{}
}

func isSameDirectory(a, b string) bool {
	one, errA := os.Stat(a)
	other, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(one, other)
}

// widened takes in the parents that have moved along, since a root that was no repository is only a guess.
func (m move) widened(repository string) move {
	for m.to != repository && filepath.Base(m.from) == filepath.Base(m.to) && testcase.Repository(m.from) != m.from &&
		filepath.Dir(m.from) != "/" && filepath.Dir(m.to) != "/" && world.Within(m.to, repository) && repository != "" {
		m.from, m.to = filepath.Dir(m.from), filepath.Dir(m.to)
	}
	return m
}

// path returns where a path has moved to.
func (m *move) path(path string) string {
	if !world.Within(path, m.from) {
		return path
	}
	return filepath.Join(m.to, path[len(m.from):])
}

// apply gives a case the new places of what it needs. Its input stays as it is if a link can lead from the old root to the new.
func (m *move) apply(c *testcase.Case, options *Options) {
	if resolved, err := filepath.EvalSymlinks(m.to); err == nil {
		m.to = resolved
	}
	c.Program, c.Sysroot = m.path(c.Program), m.unlessLeftBehind(c.Sysroot)
	var mounts []string
	for _, dir := range c.Mounts {
		switch now := m.path(dir); {
		case now == dir || exists(now) || !world.IsVacant(now):
			mounts = append(mounts, m.unlessLeftBehind(dir))
		case exists(dir): // it was never committed
			mounts, m.extra = append(mounts, dir), append(m.extra, world.Mount{Guest: now, Link: dir})
		default: // git keeps no empty directory
			m.extra = append(m.extra, world.Mount{Guest: now, IsBlank: true})
		}
	}
	c.Mounts = mounts

	program := c.Program
	if options.Program != "" {
		program, _ = filepath.Abs(options.Program)
	}
	overlaps := func(path string) bool { return world.Within(path, m.from) || world.Within(m.from, path) }
	if !options.Unsafe && world.IsVacant(m.from) && !slices.ContainsFunc(slices.Concat([]string{m.to, program}, mounts, options.Writable), overlaps) {
		m.extra = append(m.extra, world.Mount{Guest: m.from, Link: m.to})
		return
	}
	c.Input.Argv, c.Input.Env = m.words(c.Input.Argv), m.words(c.Input.Env)
	c.Watch, c.Result.Reached = nil, nil // they name their files by the old paths
}

// unlessLeftBehind is path for a directory, which the new root may lack if it was never committed.
func (m *move) unlessLeftBehind(dir string) string {
	if exists(dir) && !exists(m.path(dir)) {
		return dir
	}
	return m.path(dir)
}

func (m *move) words(words []string) (moved []string) {
	for _, word := range words {
		moved = append(moved, string(replaceRoot([]byte(word), m.from, m.to)))
	}
	return moved
}

// undo returns a result with the old root wherever the run has named the new.
func (m *move) undo(result world.Result) world.Result {
	for _, output := range result.Outputs() {
		*output = replaceRoot(*output, m.to, m.from)
	}
	result.Files = slices.Clone(result.Files)
	for i, f := range result.Files {
		result.Files[i].Data = replaceRoot(f.Data, m.to, m.from)
	}
	return result
}

var startsWithName = regexp.MustCompile(`^([\w-]|\.\w)`)

// replaceRoot changes a directory in a text, but not a longer name that starts alike.
func replaceRoot(text []byte, from, to string) (replaced []byte) {
	for {
		before, after, found := bytes.Cut(text, []byte(from))
		if replaced = append(replaced, before...); !found {
			return replaced
		}
		isNewAlready := strings.HasPrefix(to, from) && bytes.HasPrefix(text[len(before):], []byte(to))
		if text = after; isNewAlready || startsWithName.Match(after[:min(len(after), 2)]) {
			replaced = append(replaced, from...)
		} else {
			replaced = append(replaced, to...)
		}
	}
}
