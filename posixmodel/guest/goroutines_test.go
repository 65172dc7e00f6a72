package guest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestGoRuntimeIsTrustedOnlyWithoutGoStatements(t *testing.T) {
	for statement, want := range map[string]bool{"work()": true, "go work()": false} {
		source, program := filepath.Join(t.TempDir(), "main.go"), filepath.Join(t.TempDir(), "program")
		if err := os.WriteFile(source, []byte("package main\nfunc work() { println() }\nfunc main() { "+statement+" }\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, source).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if got := load(t, program).Main().startsNoGoroutine(); got != want {
			t.Errorf("with %q: startsNoGoroutine is %v", statement, got)
		}
	}
}
