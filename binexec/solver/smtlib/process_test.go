package smtlib

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/binexec/expr"
)

// answering is a mock that says two things: one to check-sat, and one to get-value.
func answering(verdict, values string) string {
	return fmt.Sprintf(`while read -r line; do case $line in
	'(echo '*) line=${line#'(echo '}; echo "${line%%')'}";;
	'(check-sat)') echo '%s';;
	'(get-value '*) echo '%s';;
	esac; done`, verdict, values)
}

const (
	rightValues = "((in0 #x03)\n (in1 #b00000100))"
	hanging     = `echo $$ >"$0.new"; mv "$0.new" "$0.pid"; exec sleep 600`
)

// mock puts a script on PATH as z3, and returns its path.
func mock(t *testing.T, script string) string {
	dir := t.TempDir()
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	path := filepath.Join(dir, "z3")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

// sumIsSeven is solved by 3 and 4.
func sumIsSeven() *Query {
	b, isSmall := expr.NewBuilder(), func(value byte) bool { return value < 5 }
	return &Query{[]*expr.Expr{b.EqConst(b.Add(b.Input(0), b.Input(1)), 7)}, []Input{{0, isSmall}, {1, isSmall}}}
}

func TestAFailureCostsOneQuery(t *testing.T) {
	for name, test := range map[string]struct{ script, complaint string }{
		"dies":           {"echo 'no licence' >&2; exit 3", `z3 ended (exit status 3) and said "no licence"`},
		"crashes":        {"read -r line; kill -SEGV $$", "z3 ended (signal: segmentation fault)"},
		"falls silent":   {"exec sleep 600 >&-", "z3 closed its output"},
		"objects":        {`echo '(error "no ) here")'; exec sleep 600`, `z3 answered "(error \"no ) here\")"`},
		"floods":         {"exec cat /dev/urandom", "z3 answered "},
		"does not read":  {"exec yes unsat", `z3 answered "unsat"`},
		"babbles":        {answering("perhaps", ""), `z3 answered "perhaps"`},
		"lies":           {answering("sat", "((in0 #x03) (in1 #x03))"), "z3 gave a solution that is wrong"},
		"leaves the set": {answering("sat", "((in0 #x07) (in1 #x00))"), "z3 gave a solution that is wrong"},
		"omits a byte":   {answering("sat", "((in0 #x03))"), `z3 answered "((in0 #x03))"`},
		"overflows":      {answering("sat", "((in0 #x103) (in1 #x04))"), "z3 answered "},
		"gives up":       {answering("unknown", ""), ""},
	} {
		t.Run(name, func(t *testing.T) {
			mock(t, test.script)
			heard := ""
			s := New(WithListener(t.Context(), func(err error) { heard += err.Error() }), "z3", 0)
			if model, settled := s.Solve(t.Context(), sumIsSeven()); settled || model != nil {
				t.Errorf("got %v, settled %v", model, settled)
			}
			if !strings.HasPrefix(heard, test.complaint) || (heard == "") != (test.complaint == "") {
				t.Errorf("heard %q", heard)
			}
			mock(t, answering("sat", rightValues))
			if model, _ := s.Solve(t.Context(), sumIsSeven()); string(model) != "\x03\x04" {
				t.Errorf("the next query got %v", model)
			}
		})
	}
}

func TestALeftOverProofDoesNotAnswerTheNextQuery(t *testing.T) {
	mock(t, answering("unsat\nunsat", ""))
	s := New(t.Context(), "z3", 0)
	_, first := s.Solve(t.Context(), sumIsSeven())
	if _, second := s.Solve(t.Context(), sumIsSeven()); !first || second {
		t.Errorf("settled: %v, then %v", first, second)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("in vain waited until", what)
		}
	}
}

func awaitStart(t *testing.T, mock string) (pid int) {
	eventually(t, "the solver starts", func() bool {
		text, _ := os.ReadFile(mock + ".pid")
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	})
	return pid
}

func awaitEnd(t *testing.T, pid int) {
	eventually(t, "the solver ends", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestAHangingSolverIsKilledQuietly(t *testing.T) {
	for _, ending := range []string{"query", "search"} {
		t.Run(ending, func(t *testing.T) {
			// The script stands for a wrapper, whose child must go too.
			path := mock(t, `sleep 600 & echo $! >"$0.new"; mv "$0.new" "$0.pid"; wait`)
			search, endSearch := context.WithCancel(WithListener(t.Context(), func(err error) { t.Error(err) }))
			defer endSearch()
			query, endQuery := context.WithCancel(t.Context())
			defer endQuery()
			settled := make(chan bool)
			go func() {
				_, ok := New(search, "z3", 0).Solve(query, sumIsSeven())
				settled <- ok
			}()
			pid := awaitStart(t, path)
			if ending == "query" {
				endQuery()
			} else {
				endSearch()
			}
			if <-settled {
				t.Error("the query was settled")
			}
			awaitEnd(t, pid)
		})
	}
}

func TestTheSolverIsBoundedAndDoesNotOutliveItsParent(t *testing.T) {
	const asParent = "SMTLIB_TEST_PARENT"
	if os.Getenv(asParent) != "" {
		New(t.Context(), "z3", 1<<30).Solve(t.Context(), sumIsSeven())
		return
	}
	path := mock(t, "read -r line; "+hanging)
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), asParent+"=1")
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	pid := awaitStart(t, path)
	if group, _ := syscall.Getpgid(pid); group != pid {
		t.Error("the solver would get the terminal's Ctrl-C")
	}
	limits, _ := os.ReadFile(fmt.Sprintf("/proc/%d/limits", pid))
	if !strings.Contains(strings.Join(strings.Fields(string(limits)), " "), "Max address space 1073741824") {
		t.Errorf("its limits are\n%s", limits)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	awaitEnd(t, pid)
}

func TestCheck(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(mock(t, "")))
	for name, want := range map[string]string{
		"": "<nil>", "gini": "<nil>", "z3": "<nil>", "cvc5": "apt install cvc5", "bitwuzla": "not on PATH", "sh": "is not a solver",
	} {
		if got := fmt.Sprint(Check(name)); !strings.Contains(got, want) {
			t.Errorf("%q: %s", name, got)
		}
	}
}
