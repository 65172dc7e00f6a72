package valgrind

import (
	"errors"
	"testing"

	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestTheCaseOfAFuzzTargetRunsItsEntry(t *testing.T) {
	testbuild.Need(t, "valgrind")
	const source = "int overread(const char *data, long size) { return data[size]; }\nint main(void) { return 0; }"
	in := world.Input{Argv: []string{"target"}, Stdin: []byte("abc"), Streams: world.DefaultStreams()}
	output, err := Run(t.Context(), &testcase.Case{Program: testbuild.C(t, source, "-O0"), Entry: "overread", Input: in})
	if errors.Is(err, sandbox.ErrUnavailable) {
		t.Skip(err)
	}
	if err != nil || !Reports(output, world.BadAccess{Kind: memcheck.Overflow}) {
		t.Errorf("%v: %s", err, output)
	}
}
