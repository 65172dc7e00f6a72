package search_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec"
	"github.com/binexec/binexec/cfgrecover"
	"github.com/binexec/binexec/posixmodel"
	"github.com/binexec/binexec/search"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// The target lies behind 2^40 paths that do not affect it.
const manyPaths = `
#include <unistd.h>
int digits;
void target(void) {}
void count(char *in) { for (int i = 0; i < 40; i++) if (in[i] == '0') digits++; }
int main(void) {
	char in[41];
	read(0, in, sizeof in);
	count(in);
	if (in[40] > 5 && in[40] * 2 == 4) target();
}`

func reach(t *testing.T, options search.Options) (*search.Result, error) {
	t.Helper()
	program, err := posixmodel.Load(posixmodel.Config{Program: testbuild.C(t, manyPaths, "-O0", "-w"), Args: []string{"--sym-stdin", "41"}})
	if err != nil {
		t.Fatal(err)
	}
	options.Targets, options.Jobs, options.Out = []string{"target"}, 1, filepath.Join(t.TempDir(), "out")
	return search.Run(t.Context(), program, options)
}

func TestMerging(t *testing.T) {
	if result, err := reach(t, search.Options{}); err != nil || result.Verdict != "unreachable" || result.Merged == 0 {
		t.Errorf("%+v, %v", result, err)
	}
	if _, err := reach(t, search.Options{Merge: "yes"}); err == nil {
		t.Error("an unknown mode was taken")
	}
}

func TestACaseHoldsBothSidesOfASocket(t *testing.T) {
	program, err := posixmodel.Load(posixmodel.Config{Args: []string{"--sym-socket", "1"}, Program: testbuild.C(t, `
		#include <arpa/inet.h>
		#include <unistd.h>
		int main(void) {
			int fd = socket(AF_INET, SOCK_STREAM, 0), answer = 0;
			connect(fd, (void *)&(struct sockaddr_in){AF_INET, 1, {htonl(INADDR_LOOPBACK)}}, 16);
			write(fd, "ask", 3), read(fd, &answer, 1);
			return answer;
		}`, "-w")})
	if err != nil {
		t.Fatal(err)
	}
	result, err := search.Run(t.Context(), program, search.Options{Targets: []string{"exit:33"}, Jobs: 1, Out: filepath.Join(t.TempDir(), "out")})
	if err != nil || len(result.Found) != 1 || string(result.Found[0].Socket) != "!" || string(result.Found[0].Sent) != "ask" {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestPruning(t *testing.T) {
	if result, err := reach(t, search.Options{Prune: "on", Merge: "off"}); err != nil || result.Verdict != "unreachable" || result.Pruned == 0 {
		t.Errorf("%+v, %v", result, err)
	}
	if _, err := reach(t, search.Options{Prune: "yes"}); err == nil {
		t.Error("an unknown mode was taken")
	}
	if _, err := reach(t, search.Options{Prune: "on", Custom: &shortestFirst{}}); err == nil {
		t.Error("a custom strategy was left to miss the states that pruning takes")
	}
}

// A stack is a strategy that loses the states beyond its room.
type stack struct {
	room    int
	waiting []*binexec.State
	seen    []uint64
}

func (s *stack) Add(state *binexec.State) {
	s.seen = append(s.seen, state.PC())
	if len(s.waiting) < s.room {
		s.waiting = append(s.waiting, state)
	}
}

func (s *stack) Next() (state *binexec.State) {
	if last := len(s.waiting) - 1; last >= 0 {
		state, s.waiting = s.waiting[last], s.waiting[:last]
	}
	return state
}

func TestAStrategyThatLosesStatesProvesNothing(t *testing.T) {
	const source = `int main(int argc, char **argv) { int n = 0; for (int i = 0; i < 4; i++) if (argv[1][i] == 'a') n++; return n; }`
	path := testbuild.C(t, source, "-O0", "-pie", "-fPIE")
	program, err := posixmodel.Load(posixmodel.Config{Program: path, Args: []string{"--sym-arg", "????"}})
	if err != nil {
		t.Fatal(err)
	}
	graph, err := cfgrecover.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for room, want := range map[int]string{0: "unknown", 1: "unknown", 100: "unreachable"} {
		custom := &stack{room: room}
		result, err := search.Run(t.Context(), program, search.Options{Targets: []string{"exit:5"}, Custom: custom, Jobs: 1, Out: t.TempDir()})
		if err != nil || result.Verdict != want {
			t.Errorf("with room for %d: %+v, %v", room, result, err)
		}
		if room > 0 && !slices.ContainsFunc(custom.seen, func(pc uint64) bool {
			block := graph.BlockAt(pc - program.Bias())
			return block != nil && block.Function == graph.Main
		}) {
			t.Errorf("none of %#x is in main, with a bias of %#x", custom.seen, program.Bias())
		}
	}
}

func TestInferring(t *testing.T) {
	const source = `
#include <string.h>
void target(void) {}
int main(int argc, char **argv) { if (argc == 3 && !strcmp(argv[2], "second")) target(); }`
	program, err := posixmodel.Load(posixmodel.Config{Program: testbuild.C(t, source, "-O0")})
	if err != nil {
		t.Fatal(err)
	}
	result, err := search.Run(t.Context(), program, search.Options{Infer: true, Targets: []string{"target"}, Out: filepath.Join(t.TempDir(), "out")})
	if err != nil || len(result.Found) != 1 || result.Found[0].Argv[2] != "second" {
		t.Errorf("%+v, %v", result, err)
	}
	if _, err := reach(t, search.Options{Infer: true}); err == nil {
		t.Error("a stated input was inferred")
	}
}
