package harness

import (
	"os"
	"testing"
)

func TestOnlyTheCopiesOfDeadRunsAreSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	newCopy := func() Copy {
		c, err := save(os.Args[0], []byte("copy"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.Remove)
		return c
	}
	living, dead := newCopy(), newCopy()
	dead.lock.Close() // as the kernel does
	newCopy()
	if _, err := os.Stat(living.Path); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(dead.Path); err == nil {
		t.Errorf("%s is left", dead.Path)
	}
}
