package valgrind

import (
	"errors"
	"testing"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/memcheck"
	"github.com/binexec/binexec/internal/sandbox"
	"github.com/binexec/binexec/internal/testbuild"
	"github.com/binexec/binexec/internal/world"
)

func TestTheCaseOfAFuzzTargetRunsItsEntry(t *testing.T) {
	testbuild.Need(t, "valgrind")
	const source = "int overread(const char *data, long size) { return data[size]; }\nint main(void) { return 0; }"
	in := world.Input{Argv: []string{"target"}, Stdin: []byte("abc"), Streams: world.DefaultStreams()}
	output, err := Run(t.Context(), &casestore.Case{Program: testbuild.C(t, source, "-O0"), Entry: "overread", Input: in})
	if errors.Is(err, sandbox.ErrUnavailable) {
		t.Skip(err)
	}
	if err != nil || !Reports(output, world.BadAccess{Kind: memcheck.Overflow}) {
		t.Errorf("%v: %s", err, output)
	}
}
