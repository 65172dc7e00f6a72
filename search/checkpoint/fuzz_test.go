package checkpoint_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/testbins/support/fuzztest"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const counter = `void _start(void) {
	unsigned char input[8];
	long result, status = 0;
	__asm__ volatile("syscall" : "=a"(result) : "a"(0), "D"(0), "S"(input), "d"(sizeof input) : "rcx", "r11", "memory");
	for (int i = 0; i < result; i++)
		if (input[i] > 'a') status += "0123"[input[i] & 3];
	__asm__ volatile("syscall" : : "a"(60), "D"(status));
}`

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// FuzzResume goes on with a search from any index and any saved states, which it gives the name that their content calls for.
func FuzzResume(f *testing.F) {
	program, err := guest.Load(guest.Config{Program: testbuild.C(f, counter, "-nostdlib", "-static", "-fno-stack-protector"), Words: []string{"--sym-stdin", "8"}})
	check(f, err)
	search := func(t testing.TB, out string, resume bool) error {
		s, err := techniques.New(program, engine.Options{Out: out, Resume: resume, Strategy: "bfs", Jobs: 1, Work: 20_000, Native: engine.NativeOff})
		if err == nil {
			_, err = s.Run(t.Context())
		}
		return err
	}
	first := f.TempDir()
	check(f, search(f, first, false))
	files, _ := filepath.Glob(first + "/resume/*.data")
	if len(files) != 1 {
		f.Fatalf("the states are in %q", files)
	}
	var index struct{ State json.RawMessage }
	whole, _ := os.ReadFile(first + "/resume/checkpoint.json")
	check(f, json.Unmarshal(whole, &index))
	states, err := os.ReadFile(files[0])
	check(f, err)
	// The identity and the build hold the test's own paths, so they are kept out of the fuzzer's input.
	f.Add(strings.NewReplacer(filepath.Base(files[0]), "FILE", checkpoint.Build(), "BUILD").Replace(string(index.State)), states)

	build := checkpoint.Build()
	f.Fuzz(func(t *testing.T, state string, states []byte) {
		out, sum := t.TempDir(), sha256.Sum256(states)
		name := fmt.Sprintf("%x.data", sum[:16])
		state = strings.NewReplacer("FILE", name, "BUILD", build).Replace(state)
		check(t, os.Mkdir(out+"/cases", 0o755))
		check(t, os.Mkdir(out+"/resume", 0o755))
		check(t, os.WriteFile(out+"/resume/"+name, states, 0o644))
		check(t, os.WriteFile(out+"/resume/checkpoint.json", []byte(strings.Replace(string(whole), string(index.State), state, 1)), 0o644))
		fuzztest.Bounded(t, len(state)+len(states), func() {
			if err := search(t, out, true); err != nil && !strings.Contains(err.Error(), "cannot resume") && !strings.Contains(err.Error(), "damaged") {
				t.Errorf("the error does not blame the checkpoint: %v", err)
			}
		})
	})
}

func TestFilesThatNoSearchWroteAreRefusedUnread(t *testing.T) {
	for want, makeFile := range map[string]func(path string) error{
		"is not a regular file": func(path string) error { return syscall.Mkfifo(path, 0o644) },
		"is larger than the limit": func(path string) error {
			check(t, os.WriteFile(path, nil, 0o644))
			return os.Truncate(path, 2<<30)
		},
	} {
		dir := t.TempDir()
		check(t, makeFile(dir+"/checkpoint.json"))
		check(t, makeFile(dir+"/a.data"))
		_, loadErr := checkpoint.At(dir).Load(nil, new(int))
		_, getErr := checkpoint.At(dir).Get("a.data")
		if !strings.Contains(fmt.Sprint(loadErr), want) || !strings.Contains(fmt.Sprint(getErr), want) {
			t.Errorf("got %v and %v, want %q", loadErr, getErr, want)
		}
	}
}
