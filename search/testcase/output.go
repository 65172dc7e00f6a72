package testcase

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/hostfile"
)

// maxOutputFile bounds a summary or a coverage file.
const maxOutputFile = 256 << 20

// ReadOutput reads a file at the top of an output directory, which may come from anyone: it follows no link.
func ReadOutput(dir, name string) ([]byte, error) {
	path := filepath.Join(dir, name)
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is missing", name)
	case err == nil && info.Mode().Type() == fs.ModeSymlink:
		return nil, fmt.Errorf("%s is a symbolic link, which is not followed", name)
	}
	data, err := hostfile.Read(path, maxOutputFile)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return data, nil
}

// ReadSummary reads the summary of an output directory.
func ReadSummary(dir string) (*Summary, error) {
	data, err := ReadOutput(dir, summaryFile)
	if err != nil {
		return nil, err
	}
	s := new(Summary)
	if err := decodeFormatted(summaryFile, data, s, &s.Format); err != nil {
		return nil, err
	}
	return s, nil
}

// decodeFormatted reads a file's JSON into a value, of which format is a field.
func decodeFormatted(name string, data []byte, value any, format *int) error {
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), value)
	switch {
	case *format > Format:
		return fmt.Errorf("%s has format %d, and this binexec reads up to %d; use a newer one", name, *format, Format)
	case err != nil:
		return fmt.Errorf("%s is damaged: %w", name, err)
	case *format < 1:
		return fmt.Errorf("%s does not give its format", name)
	}
	return nil
}

// OwnCases is List for an output directory, less the cases that a link leads to.
func OwnCases(dir string) ([]string, error) {
	dir = filepath.Join(dir, casesDir)
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s/ is missing, or is no directory", casesDir)
	}
	entries, err := os.ReadDir(dir)
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(dir, entry.Name()))
		}
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return len(a) - len(b) })
	return dirs, err
}

// WriteOutput replaces a file of an output directory in one step. It writes through no link.
// Until then the file has a name that nobody can guess, at the top of the directory.
func WriteOutput(dir, name string, data []byte) error {
	if err := hostfile.Replace(filepath.Join(dir, name), filepath.Join(dir, partialPrefix+rand.Text()), data, AccessOf(dir).File()); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return nil
}

// RemovePartial clears away what a run that was killed was writing.
func RemovePartial(dir string) {
	entries, _ := os.ReadDir(dir) // what stays only takes room
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), partialPrefix) {
			os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
}
