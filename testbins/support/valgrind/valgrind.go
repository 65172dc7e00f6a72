// Package valgrind gives tests and benchmarks a second opinion on memory errors.
package valgrind

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/binexec/binexec/posixmodel/harness"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// pattern matches valgrind's report of a kind of error. It is empty if valgrind does not know the kind.
func pattern(kind string) string {
	const access = `(Invalid (read|write)|unaddressable)(?s:.*)`
	return map[string]string{
		memcheck.Overflow:      access + `(after|inside) a block of size [\d,]+ alloc'd`,
		memcheck.Underflow:     access + `before a block of size`,
		memcheck.UseAfterFree:  access + `inside a block of size [\d,]+ free'd`,
		memcheck.DoubleFree:    `Invalid free(?s:.*) 0 bytes inside a block of size [\d,]+ free'd`,
		memcheck.InvalidFree:   `Invalid free`,
		memcheck.Uninitialised: `uninitialised`,
	}[kind]
}

// Errors returns those of a case's errors that valgrind can see.
func Errors(c *testcase.Case) []world.BadAccess {
	return slices.DeleteFunc(slices.Clone(c.Result.Errors), func(e world.BadAccess) bool { return pattern(e.Kind) == "" })
}

// Reports reports whether the output of Run has an error of the same kind as e.
func Reports(output []byte, e world.BadAccess) bool {
	return pattern(e.Kind) != "" && regexp.MustCompile(pattern(e.Kind)).Match(output)
}

// Run runs a case under valgrind in the sandbox, and returns its standard error.
func Run(ctx context.Context, c *testcase.Case) ([]byte, error) {
	valgrind, err := exec.LookPath("valgrind.bin") // Debian's valgrind is a script around it
	if err != nil {
		if valgrind, err = exec.LookPath("valgrind"); err != nil {
			return nil, err
		}
	}
	driven, err := harness.Make(c.Program, c.Entry)
	if err != nil {
		return nil, err
	}
	defer driven.Remove()
	program := cmp.Or(driven.Path, c.Program)
	view, err := world.NewView(valgrind, world.ViewOptions{Mounts: slices.Compact([]string{filepath.Dir(c.Program), filepath.Dir(program)})})
	if err != nil {
		return nil, err
	}
	box, err := sandbox.New(view)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	in := c.Input
	undefined := "--undef-value-errors=no" // which is quicker
	if slices.ContainsFunc(c.Result.Errors, func(e world.BadAccess) bool { return e.Kind == memcheck.Uninitialised }) {
		undefined = "--undef-value-errors=yes"
	}
	in.Argv = append([]string{valgrind, "-q", "--vgdb=no", undefined, "--read-inline-info=no", program}, in.Argv[1:]...)
	result, err := box.Run(ctx, in, sandbox.Options{Timeout: time.Minute})
	return result.Stderr, err
}
