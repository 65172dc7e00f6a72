package casestore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/internal/world"
)

// maxCaseSize bounds what one case may make us read.
const maxCaseSize = 512 << 20

// Load reads a case. It may come from anyone: nothing outside its directory is read.
func Load(dir string) (*Case, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	c, err := (&reader{root: root, allowance: maxCaseSize}).read()
	if err != nil {
		return nil, fmt.Errorf("case %s: %w", dir, err)
	}
	return c, nil
}

type reader struct {
	root      *os.Root
	allowance int64
}

func (r *reader) file(name string) ([]byte, error) {
	info, err := r.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is missing", name)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() == 0:
		return nil, nil
	}
	if err := r.spend(name, info.Size()); err != nil {
		return nil, err
	}
	return r.root.ReadFile(name)
}

func (r *reader) spend(name string, size int64) error {
	if r.allowance -= size; r.allowance < 0 {
		return fmt.Errorf("%s makes it larger than the limit of %d MiB", name, maxCaseSize>>20)
	}
	return nil
}

func (r *reader) read() (*Case, error) {
	j, err := r.description()
	if err != nil {
		return nil, err
	}
	c, err := j.decode()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", caseFile, err)
	}
	var argv, env []byte
	for _, part := range []struct {
		name string
		data *[]byte
	}{{"argv", &argv}, {"env", &env}, {"stdin", &c.Input.Stdin}, {"stdout", &c.Result.Stdout}, {"stderr", &c.Result.Stderr}} {
		if *part.data, err = r.file(part.name); err != nil {
			return nil, err
		}
	}
	if c.Input.Argv, c.Input.Env = splitTerminated(argv), splitTerminated(env); len(c.Input.Argv) == 0 {
		return nil, errors.New("argv is empty")
	}
	if c.Input.Files, err = r.workingDirectory(j.Files); err != nil {
		return nil, err
	}
	if c.Result.Files, err = applyEffects(c.Input.Files, j.Effects); err != nil {
		return nil, fmt.Errorf("%s: %w", caseFile, err)
	}
	return c, nil
}

func (r *reader) description() (*caseJSON, error) {
	data, err := r.file(caseFile)
	if err != nil {
		return nil, err
	}
	j := new(caseJSON)
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), j)
	switch {
	case j.Format > Format:
		return nil, fmt.Errorf("it has format %d, and this binexec reads up to %d; use a newer one", j.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", caseFile, err)
	case j.Format < 1:
		return nil, fmt.Errorf("%s does not give its format", caseFile)
	}
	return j, r.spend(caseFile, countZeros(j.Files)+countZeros(j.Effects))
}

func splitTerminated(data []byte) []string {
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// workingDirectory joins what files/ holds with what case.json says of it.
func (r *reader) workingDirectory(listed []fileJSON) ([]world.File, error) {
	found := map[string]world.File{}
	if info, err := r.root.Lstat(filesDir); err == nil { // git keeps no empty directory
		if !info.IsDir() {
			return nil, fmt.Errorf("%s is not a directory", filesDir)
		}
		if err := r.collect("", found); err != nil {
			return nil, err
		}
	}
	for _, entry := range listed {
		f, err := entry.decode()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", caseFile, err)
		}
		if stored := found[f.Path]; stored.Type() == f.Type() {
			f.Data = stored.Data
		} else if f.Type() == syscall.S_IFREG {
			return nil, fmt.Errorf("the regular file %q is missing from %s/", f.Path, filesDir)
		}
		found[f.Path] = f
	}
	if len(found) == 0 {
		return nil, nil
	}
	return world.Tree(slices.Collect(maps.Values(found)))
}

func (r *reader) collect(dir string, found map[string]world.File) error {
	handle, err := r.root.Open(path.Join(filesDir, dir))
	if err != nil {
		return err
	}
	entries, err := handle.ReadDir(-1)
	handle.Close()
	for _, entry := range entries {
		if err != nil {
			break
		}
		f := world.File{Path: path.Join(dir, entry.Name())}
		switch stored := path.Join(filesDir, f.Path); {
		case entry.IsDir():
			f.Mode, err = syscall.S_IFDIR|0o755, r.collect(f.Path, found)
		case entry.Type() == fs.ModeSymlink:
			var link string
			link, err = r.root.Readlink(stored)
			f.Mode, f.Data = syscall.S_IFLNK|0o777, []byte(link)
		default:
			f.Mode = syscall.S_IFREG | 0o644
			f.Data, err = r.file(stored)
		}
		found[f.Path] = f
	}
	return err
}
