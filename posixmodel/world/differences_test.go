package world

import (
	"syscall"
	"testing"
	"time"
)

func TestWhatIsExcused(t *testing.T) {
	exited := Outcome{Kind: Exited}
	file := func(path, data string) []File { return []File{{path, syscall.S_IFREG | 0o600, []byte(data)}} }
	for name, test := range map[string]struct {
		want, got   Result
		differences int
	}{
		"output":           {Result{Outcome: exited, Stdout: []byte("1")}, Result{Outcome: exited, Stdout: []byte("2")}, 1},
		"output by clock":  {Result{Outcome: exited, Stdout: []byte("1"), Consulted: Clock}, Result{Outcome: exited}, 0},
		"contents by host": {Result{Outcome: exited, Files: file("f", "1"), Consulted: Host}, Result{Outcome: exited, Files: file("f", "2")}, 0},
		"a random name":    {Result{Outcome: exited, Files: file("t1", ""), Consulted: Randomness}, Result{Outcome: exited, Files: file("t2", "")}, 0},
		"a missing file":   {Result{Outcome: exited, Files: file("t1", ""), Consulted: Randomness}, Result{Outcome: exited}, 1},
		"a status":         {Result{Outcome: exited, Consulted: Clock}, Result{Outcome: Outcome{Kind: Exited, Status: 1}}, 1},
		"a signal":         {Result{Outcome: exited, Consulted: Host, Waited: time.Hour}, Result{Outcome: Outcome{Kind: Signalled, Signal: "SIGSEGV"}}, 1},
		"a hang":           {Result{Outcome: exited, Consulted: Clock}, Result{Outcome: Outcome{Kind: TimedOut}}, 1},
		"a long sleep":     {Result{Outcome: exited, Stdout: []byte("ab"), Waited: time.Hour}, Result{Outcome: Outcome{Kind: TimedOut}, Stdout: []byte("a")}, 0},
		"before the sleep": {Result{Outcome: exited, Stdout: []byte("ab"), Waited: time.Hour}, Result{Outcome: Outcome{Kind: TimedOut}, Stdout: []byte("x")}, 1},
	} {
		if found := Differences(test.want, test.got); len(found) != test.differences {
			t.Errorf("%s: the differences are %q, want %d", name, found, test.differences)
		}
	}
}
