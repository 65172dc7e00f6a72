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

var update = flag.Bool("update", false, "rewrite the table in docs/syscalls.md")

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

func TestPageIsCurrent(t *testing.T) {
	const page, header = "../../docs/syscalls.md", "| Calls | Fidelity | Caveat |\n|---|---|---|\n"
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(text), header)
	want := introduction + header
	var names []string
	for i, r := range table {
		names = append(names, "`"+r.name+"`")
		if i+1 == len(table) || table[i+1].fidelity != r.fidelity || table[i+1].caveat != r.caveat {
			want += fmt.Sprintf("| %s | %s | %s |\n", strings.Join(names, ", "), r.fidelity, r.caveat)
			names = nil
		}
	}
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(text) != want {
		t.Error("docs/syscalls.md is out of date; run go test ./posixmodel/linux -run Page -update")
	}
}
