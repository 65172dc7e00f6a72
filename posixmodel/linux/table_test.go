package linux

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

var update = flag.Bool("update", false, "rewrite the lists of calls in docs/syscalls.md")

func TestRowsAreSound(t *testing.T) {
	for i := range table {
		r := &table[i]
		if !slices.Contains(dispatch, r) {
			t.Errorf("%s has two rows", r.name)
		}
		if (r.fidelity == exact) != (r.caveat == "") {
			t.Errorf("%s is %s, with the caveat %q", r.name, r.fidelity, r.caveat)
		}
	}
	for number, want := range map[uint32]string{unix.SYS_READ: "read", unix.SYS_RSEQ: "rseq", unix.SYS_CLONE3: "clone3", 400: "400"} {
		if got := callName(number); got != want {
			t.Errorf("call %d is named %s, want %s", number, got, want)
		}
	}
}

// listed returns a line for each run of calls that have the fidelity and share a caveat.
func listed(f fidelity) string {
	rows := slices.DeleteFunc(slices.Clone(table), func(r row) bool { return r.fidelity != f })
	var lines strings.Builder
	var names []string
	for i, r := range rows {
		names = append(names, "`"+r.name+"`")
		if i+1 < len(rows) && rows[i+1].caveat == r.caveat {
			continue
		}
		if f == exact {
			fmt.Fprintf(&lines, "%s.\n", strings.Join(names, ", "))
		} else {
			fmt.Fprintf(&lines, "- %s: %s\n", strings.Join(names, ", "), r.caveat)
		}
		names = nil
	}
	return lines.String()
}

func TestPageIsCurrent(t *testing.T) {
	const page, heading = "../../docs/syscalls.md", "## Exact calls\n"
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(text), heading)
	want := introduction + heading + "\n" + listed(exact) +
		"\n## Partial calls\n\n" + listed(partial) +
		"\n## Virtual calls\n\nThese give a repeatable answer where the real one depends on the machine or the moment.\n\n" + listed(virtual)
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(text) != want {
		t.Error("docs/syscalls.md is out of date; run go test ./posixmodel/linux -run Page -update")
	}
}
