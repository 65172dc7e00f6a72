package guest

import (
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestStringFunctionsAreToldByBehaviourAsByName(t *testing.T) {
	eachBuild(t, "testdata/strings.c", nil, func(t *testing.T, named, stripped *Program) {
		var found []string
		for site, routine := range stripped.checker.Routines {
			if site.Path == stripped.Main().Path {
				site.Path = named.Main().Path
			}
			if want := named.checker.Routines[site]; want != routine {
				t.Errorf("%s is taken for %s", named.Describe(site), routine.Names()[0])
			}
			found = append(found, routine.Names()[0])
		}
		for name := range strings.FieldsSeq("strlen strcmp strncmp memcmp memchr strchr stpcpy memmove memset") {
			if !slices.Contains(found, name) {
				t.Errorf("%s was not found, only %v", name, found)
			}
		}
	})
}

// errorsOf runs a program under the checker.
func errorsOf(t *testing.T, p *Program) []world.BadAccess {
	m := machine.New(p.Checked(machine.Config{Code: machine.NewCode(nil)}, nil))
	_, witness := p.Shape().Start()
	s := p.StartOn(m, p.Shape().Input(witness))
	finish(m, s)
	result := p.Result(m, s)
	if end := s.End(); end.Kind != machine.Exited || result.Outcome.Status != 0 || !p.ChecksHeap() {
		t.Errorf("ended with %+v and %q; heap checks: %v", end, result.Stderr, p.ChecksHeap())
	}
	return result.Errors
}

func TestChurningTheHeapMakesOnlyTheErrorAtItsEnd(t *testing.T) {
	eachBuild(t, "testdata/churn.c", nil, func(t *testing.T, named, stripped *Program) {
		for _, p := range []*Program{named, stripped} {
			const want = "write of 1 byte at offset 77 of a block of 77 bytes"
			if errors := errorsOf(t, p); len(errors) != 1 || errors[0].Kind != memcheck.Overflow || errors[0].Description != want {
				t.Errorf("%s has the errors %+v", p.Name(), errors)
			}
		}
	})
}

func TestSoundProgramsMakeNoError(t *testing.T) {
	text := []byte(strings.Repeat("pear:3 \u00e9t\u00e9\napple:12 b\nfig:7 c\n", 20))
	for _, line := range []string{
		"sort -t: -k2n", "ls -l /usr", "cut -d: -f2", "fmt -w20", "od -c", "ptx", "tr a-z A-Z",
		"expr abc : a\\(.*\\)", "seq -w 0.5 0.25 3", "date -d 2020-02-29", "sed -E s/(p+)/<\\1>/g", "grep -i -e p.*3",
	} {
		for _, locale := range []string{"C", "C.UTF-8"} {
			t.Run(line+" "+locale, func(t *testing.T) {
				t.Parallel()
				words := strings.Fields(line)
				input := syminput.Options{Env: []string{"LC_ALL=" + locale}, Stdin: text}
				p, err := Load(Config{Program: testbuild.Need(t, words[0]), Words: words[1:], Input: input})
				if err != nil {
					t.Fatal(err)
				}
				if errors := errorsOf(t, p); errors != nil {
					t.Errorf("%+v", errors)
				}
			})
		}
	}
}

func TestAProgramsOwnAllocatorIsNotChecked(t *testing.T) {
	const source = `
		static char arena[1 << 16], *next = arena;
		void *malloc(unsigned long size) { return (next += size) - size; }
		void *calloc(unsigned long count, unsigned long size) { return malloc(count * size); }
		void *realloc(void *old, unsigned long size) { return 0; }
		void free(void *block) {}
		int main(void) { return 0; }`
	for _, flags := range [][]string{{"-w"}, {"-w", "-static"}, {"-w", "-static", "-s"}} {
		if load(t, testbuild.C(t, source, flags...)).ChecksHeap() {
			t.Errorf("heap checks are on with %v", flags)
		}
	}
}
