// Package sandboxtest opens sandboxes for tests.
package sandboxtest

import (
	"errors"
	"testing"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
)

// New returns a sandbox that lasts as long as the test. It skips the test where there can be none.
func New(t testing.TB, view *world.View) *sandbox.Sandbox {
	t.Helper()
	box, err := sandbox.New(view)
	if errors.Is(err, sandbox.ErrUnavailable) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.Close)
	return box
}

// Of is like New for the view of a program.
func Of(t testing.TB, program string, options world.ViewOptions) *sandbox.Sandbox {
	t.Helper()
	view, err := world.NewView(program, options)
	if err != nil {
		t.Fatal(err)
	}
	return New(t, view)
}
