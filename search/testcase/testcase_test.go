package testcase

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
)

func sample() *Case {
	kept := []world.File{
		{Path: "A", Mode: syscall.S_IFREG | 0o200, Data: []byte("\x00\xff")},
		{Path: "empty", Mode: syscall.S_IFDIR | 0o500},
		{Path: "link", Mode: syscall.S_IFLNK | 0o777, Data: []byte("/etc/passwd")},
		{Path: "pipe", Mode: syscall.S_IFIFO | 0o644},
	}
	hit := world.Location{Module: "/bin/p", Address: 0x1234}
	return &Case{
		Program: "/bin/p", Mounts: []string{"/data"}, Reached: []string{"main"}, Native: Confirmed,
		Watch: []world.Location{hit, {Module: "/bin/p", Address: 0x99}},
		Input: world.Input{
			Argv: []string{"p", "", "\xfe"}, Env: []string{"A=b"}, Stdin: []byte("\x00in"), Streams: world.DefaultStreams(),
			Files:    append(kept[:4:4], world.File{Path: "\xffgone", Mode: syscall.S_IFREG | 0o644}),
			Failures: []world.Failure{{Call: "read", Index: 2, Errno: syscall.EIO}},
		},
		Result: world.Result{
			Outcome: world.Outcome{Kind: world.Exited}, Stdout: []byte("out"), Reached: []world.Location{hit},
			Files:     append(kept[:4:4], world.File{Path: "\xffnew", Mode: syscall.S_IFREG | 0o600, Data: []byte("\x80")}),
			Consulted: world.Clock | world.Host, Waited: world.Forever,
			Errors:   []world.BadAccess{{Kind: "double-free", Description: "d", Stack: []string{"free"}, Allocated: []string{"a"}, Freed: []string{"f"}}},
			Findings: []world.Finding{{Kind: "double-free", Description: "d", ID: "1", Stack: []world.StackFrame{{Place: "free", File: "p.c", Line: 3}}}},
		},
	}
}

func stored(t *testing.T) string {
	t.Helper()
	store, err := Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	dir, err := store.Add(sample())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestACaseComesBackWholeEvenWithoutItsEmptyDirectories(t *testing.T) {
	dir := stored(t)
	if err := os.Remove(filepath.Join(dir, "files/empty")); err != nil {
		t.Fatal(err)
	}
	if got, err := Load(dir); err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, sample())
	}
	if listed, err := List(filepath.Join(dir, "../..")); err != nil || !reflect.DeepEqual(listed, []string{dir}) {
		t.Errorf("listed %v, %v", listed, err)
	}
	if data, _ := os.ReadFile(filepath.Join(dir, caseFile)); !strings.Contains(string(data), `"status": 0`) {
		t.Errorf("no status in %s", data)
	}
}

func TestResultsAreNeverOverwritten(t *testing.T) {
	if _, err := Create(filepath.Join(stored(t), "../..")); err == nil || !strings.Contains(err.Error(), "holds results") {
		t.Errorf("got %v", err)
	}
	t.Chdir(t.TempDir())
	for _, want := range []string{"binexec-out-0", "binexec-out-1"} {
		if store, err := Create(""); err != nil || store.Dir() != want {
			t.Errorf("got %v, %v; want %s", store, err, want)
		}
	}
}

func TestDamagedCasesAreRefusedWithTheCause(t *testing.T) {
	edit := func(old, replacement string) func(string) error {
		return func(dir string) error {
			data, _ := os.ReadFile(filepath.Join(dir, caseFile))
			return os.WriteFile(filepath.Join(dir, caseFile), []byte(strings.Replace(string(data), old, replacement, 1)), 0o644)
		}
	}
	for want, damage := range map[string]func(dir string) error{
		"use a newer one":                        edit(`"format": 1`, `"format": 2`),
		"case.json is damaged":                   edit(`{`, `[`),
		"../empty":                               edit(`"empty"`, `"../empty"`),
		"link/x":                                 edit(`"pipe",`+"\n      \"type\"", `"link/x", "type"`),
		"beyond its data":                        edit(`"mode": "0600"`, `"mode": "0600", "zeros": [{"at": 2, "count": 1}]`),
		"case.json makes it larger":              edit(`"mode": "0600"`, `"mode": "0600", "zeros": [{"at": 0, "count": 4000000000}]`),
		"unknown kind of stream":                 edit(`"file",`, `"tape",`),
		"longer than the limit of 4095":          edit(`"empty"`, `"`+strings.Repeat("a/", 2048)+`a"`),
		`256 entries in "mounts"`:                edit(`"/data"`, strings.Repeat(`"/",`, 256)+`"/"`),
		"case.json makes it larger than":         edit(`"effects": [`, `"effects": [`+strings.Repeat("{},", maxCaseSize/valueSize)),
		"argv is larger than the limit of 2 MiB": func(dir string) error { return os.Truncate(filepath.Join(dir, "argv"), 3<<20) },
		"files/B is not a regular":               func(dir string) error { return syscall.Mkfifo(filepath.Join(dir, "files/B"), 0o644) },
		"not a directory":                        func(dir string) error { return errors.Join(os.RemoveAll(dir), syscall.Mkfifo(dir, 0o644)) },
		"unknown kind":                           edit(`"exit"`, `"other"`),
		"stdout is missing":                      func(dir string) error { return os.Remove(filepath.Join(dir, "stdout")) },
		`"A" is missing`:                         func(dir string) error { return os.Remove(filepath.Join(dir, "files/A")) },
		"larger than the limit":                  func(dir string) error { return os.Truncate(filepath.Join(dir, "stdin"), 1<<30) },
		"stdin is not a regular": func(dir string) error {
			os.Remove(filepath.Join(dir, "stdin"))
			return os.Symlink("argv", filepath.Join(dir, "stdin"))
		},
	} {
		dir := stored(t)
		if err := damage(dir); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFilesThatARunLeavesTakeLittleMoreRoomThanTheirData(t *testing.T) {
	hole := make([]byte, 1<<20)
	for name, c := range map[string]struct {
		data []byte
		most int64
	}{
		"only zeros":    {make([]byte, world.MaxFileSize), 0},
		"holes":         {slices.Concat([]byte("a\x00"), hole, []byte("\xff\x00b"), hole[:64], []byte("c"), hole), 0},
		"control bytes": {bytes.Repeat([]byte{0, 1}, 30_000), 80_000},
	} {
		want := sample()
		want.Result.Files[4].Data = c.data
		dir := t.TempDir()
		if err := want.write(dir, Shared); err != nil {
			t.Fatal(err)
		}
		if info, _ := os.Stat(filepath.Join(dir, caseFile)); info.Size() > c.most+4096 {
			t.Errorf("%s: %s has %d bytes", name, caseFile, info.Size())
		}
		if got, err := Load(dir); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the case comes back changed, or with the error %v", name, err)
		}
	}
}
