package linux_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// program builds the body of a main function.
func program(t *testing.T, body string) *subject {
	t.Helper()
	return load(t, testbuild.C(t, "int main(int argc, char **argv) {"+body+"}", "-w", "-include", "testdata/show.h"))
}

// statuses explores a subject, confirms every path, and returns the distinct exit statuses.
func (s *subject) statuses(words ...string) []int {
	s.t.Helper()
	seen := make(map[int]bool)
	for _, p := range s.explore(s.parse(words...), linux.Options{EagerBinding: true}) {
		if p.state.End().Kind == machine.Exited {
			s.confirm(p)
			seen[p.result.Outcome.Status] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func TestSymbolicOperandsSplitIntoTheCasesThatMatter(t *testing.T) {
	const readNumber = "unsigned n = 0; char text[64] = {0}; read(0, &n, 4);"
	for _, test := range []struct {
		name, body, words string
		want              []int
		gap               string
	}{
		{
			name: "name", words: "--sym-arg 3 --sym-files 2 1 --charset [^/]",
			body: `struct stat st; return lstat(argv[1], &st) ? errno : argv[1][0] == '.' ? 100 + !!argv[1][1] : argv[1][0];`,
			want: []int{2, 'A', 'B', 100, 101},
		},
		{
			name: "missing name stays symbolic", words: "--sym-arg ?? --charset [a-z]",
			body: `if (open(argv[1], O_RDONLY) >= 0) return 1; if (argv[1][0] == 'q' && argv[1][1] == 'z') return 7; return 8;`,
			want: []int{7, 8},
		},
		{
			name: "name below a directory", words: "--sym-arg /dev/????",
			body: `char c; int fd = open(argv[1], O_RDONLY); if (fd >= 0 && read(fd, &c, 1) == 1) return 1; return 0;`,
			want: []int{0, 1}, gap: "symbolic path name in openat",
		},
		{
			name: "slashes", words: "--sym-arg 10 --sym-files 1 1",
			body: `return access(argv[1], R_OK) ? errno : 0;`,
			want: []int{0, 2, 13, 20}, gap: "symbolic path name in access",
		},
		{
			name: "new name", words: "--sym-arg 3 --sym-files 1 1",
			body: `return mkdir(argv[1], 0777) ? errno == EEXIST : 2;`,
			want: []int{0, 1, 2},
		},
		{
			name: "read length", words: "--sym-stdin 7",
			body: readNumber + `return read(0, text, n);`,
			want: []int{0, 1, 2, 3, 255}, // a length that passes the end of memory is a fault
		},
		{
			name: "write length", words: "--sym-stdin 4",
			body: readNumber + `return write(1, "abcdefgh", n % 5);`,
			want: []int{0, 1, 2, 3, 4},
		},
		{
			name: "descriptor", words: "--sym-stdin 4",
			body: readNumber + `long r = write(n, "x", 1); return r < 0 ? errno : n;`,
			want: []int{1, 2, 9},
		},
		{
			name: "mapping length", words: "--sym-stdin 4",
			body: readNumber + `return mmap(0, n % 9000, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;`,
			want: []int{0, 1},
		},
		{
			name: "many offsets", words: "--sym-stdin 4",
			body: readNumber + `return lseek(0, n, SEEK_SET) < 0;`,
			want: []int{0}, gap: "symbolic offset in lseek",
		},
		{
			name: "bytes through a file", words: "--sym-stdin 4",
			body: readNumber + `int fd = open("f", O_RDWR | O_CREAT, 0600); pwrite(fd, &n, 4, 4094);
				char *map = mmap(0, 8192, PROT_READ, MAP_PRIVATE, fd, 0); write(1, map + 4090, 8);
				if (*(int *)(map + 4094) == 0x12345678) return 1; return 0;`,
			want: []int{0, 1},
		},
		{
			name: "argument count", words: "--sym-args 0 2 1 x --sym-args 1 2 1",
			body: `return argc;`,
			want: []int{3, 4, 5, 6},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := program(t, test.body)
			if got := s.statuses(strings.Fields(test.words)...); !slices.Equal(got, test.want) {
				t.Errorf("statuses are %v, want %v", got, test.want)
			}
			if got := strings.Join(slices.Compact(s.gaps), ", "); got != test.gap {
				t.Errorf("gaps are %q, want %q", got, test.gap)
			}
		})
	}
}

func TestALongSymbolicNameTakesFewPaths(t *testing.T) {
	s := program(t, `struct stat st; stat(argv[1], &st); return open(argv[1], O_RDONLY) < 0;`)
	if paths := s.explore(s.parse("--sym-arg", "100", "--sym-files", "1", "1"), linux.Options{}); len(paths) > 80 {
		t.Errorf("%d paths", len(paths))
	}
}

func TestAllShapesStartWithOneStackPointer(t *testing.T) {
	s := program(t, `printf("%p %p", argv, environ[0]);`)
	paths := s.explore(s.parse("--sym-args", "0", "3", "9"), linux.Options{})
	for _, p := range paths {
		if got, want := string(p.result.Stdout), string(paths[0].result.Stdout); got != want || len(paths) != 4 {
			t.Errorf("%q, one of %d paths, has %s, not %s", p.input.Argv, len(paths), got, want)
		}
	}
}

func TestStatusAndOutputStaySymbolic(t *testing.T) {
	s := program(t, `char c; read(0, &c, 1); write(2, "<", 1); write(1, "ab", 2); write(1, &c, 1); return c;`)
	var events []string
	paths := s.explore(s.parse("--sym-stdin", "1"), linux.Options{
		OnOutput: func(m *machine.Machine, fd, before int) {
			added := m.OS().(*linux.Kernel).StreamFrom(fd, before)
			events = append(events, fmt.Sprint(fd, before, added.Len(), added.IsConcrete()))
		},
	})
	if want := []string{"2 0 1 true", "1 0 2 true", "1 2 1 false"}; !slices.Equal(events, want) {
		t.Errorf("events are %q, want %q", events, want)
	}
	if status := paths[0].state.End().Status.Sym; len(paths) != 1 || status == nil || status.Width() != 8 {
		t.Errorf("%d paths, with status %v", len(paths), status)
	}
	s.confirm(paths[0])
}

func TestWorkersShareAHostAndAKernel(t *testing.T) {
	s := program(t, `int fd = creat("out", 0600); write(1, "before", 6);
		for (int i = 0; i < 3; i++) { write(dup(fd), "x", 1); mkdir("d", 0700); chdir("d"); access("/etc/passwd", R_OK); puts("after"); }`)
	var shared *machine.State
	code := machine.NewCode(nil)
	shape := s.parse()
	state := s.start(shape, linux.Options{})
	first := machine.New(machine.Config{Code: code})
	for shared == nil && first.Run(state, 1) == machine.OutOfBudget {
		if state.OS().(*linux.Kernel).Stream(1).Len() > 0 {
			shared = state
		}
	}
	paths := make([]path, 4)
	var workers sync.WaitGroup
	for i := range paths {
		state := shared.Clone()
		workers.Go(func() {
			m := machine.New(machine.Config{Code: code})
			m.Run(state, 1<<30)
			result := state.OS().(*linux.Kernel).Result(state.End(), m.Evaluator(), state.Witness())
			paths[i] = path{state, shape.Input(state.Witness()), result}
		})
	}
	workers.Wait()
	for _, p := range paths {
		s.confirm(p)
	}
}
