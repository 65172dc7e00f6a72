package modref_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/search/internal/chopped/modref"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const cases = `
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define APART __attribute__((noipa))
struct pair { int *p; long n; };
struct big { long words[40]; int *p; };
int a, b, c, d, row[8], *link_, *block;
struct pair first = {&a}, second = {&b};
struct big source = {.p = &c}, copy;
APART void set_c(void) { c++; }
APART void set_d(void) { d++; }
void (*hook)(void) = set_c;
APART int order(const void *x, const void *y) { d++; return *(int *)x - *(int *)y; }
APART struct pair *wrap(int *p) { struct pair *w = malloc(sizeof *w); w->p = p; return w; }

APART void field(struct pair *s) { s->n++; }
APART void through(struct pair *s) { ++*s->p; }
APART void indexed(int i) { row[i] = 5; }
APART void indirect(void) { hook(); }
APART void redirected(void) { if (a > 99) hook = set_d; hook(); }
APART void copied(size_t size) { memcpy(&copy, &source, size); ++*copy.p; }
APART void assigned(void) { copy = source; __asm__ volatile("" ::: "memory"); ++*copy.p; }
APART void boxed(void) { ++*wrap(&b)->p; }
APART void seventh(int u, int v, int w, int x, int y, int z, int *p) { ++*p; }
APART void stacked(void) { seventh(1, 2, 3, 4, 5, 6, &b); }
APART void sorts(void) { qsort(row, 8, sizeof *row, order); }
APART void scans(void) { sscanf("7", "%d", &a); }
APART void fails(void) { close(-1); }
APART void prints(void) { printf("%d\n", a); }
APART void inlined(void) { putc_unlocked(b, stdout); putc_unlocked(c, stdout); fflush(stdout); }
APART void frees(void) { free(block); }
APART void unknown(void) { getopt(1, (char *[]){"x", 0}, ""); }
APART int both(int n) { set_c(); for (int i = 0; i < n; i++) set_d(); a = n; return b; }
APART void links(void) { link_ = &d; }
APART void follows(void) { if (link_) ++*link_; }
APART struct pair *makes(void) { return wrap(&c); }
int main(void) {
  block = malloc(40);
  field(&first); through(&second); through(&second); through(&first); indexed(2); indirect(); redirected();
  copied(sizeof copy); assigned(); boxed(); stacked(); sorts(); scans(); fails(); prints(); prints(); inlined(); frees(); unknown();
  both(3); follows(); links(); makes();
}`

func recordCases(t *testing.T, flags []string) (*auditor, map[string][]*call) {
	a := newAuditor(t, testbuild.C(t, cases, flags...))
	byName := map[string][]*call{}
	for _, c := range a.record("", "cases") {
		byName[c.name] = append(byName[c.name], c)
	}
	return a, byName
}

func (a *auditor) variable(name string) modref.Range {
	module := a.program.Main()
	symbol := module.File.Lookup(name)[0]
	return modref.Range{Start: module.Bias + symbol.Addr, End: module.Bias + symbol.Addr + symbol.Size}
}

func (a *auditor) written(e *modref.Effects) string {
	return strings.Join(slices.DeleteFunc(strings.Fields("a b c d first second hook"), func(name string) bool {
		r := a.variable(name)
		return !e.Writes.Meets(r.Start, r.End-r.Start)
	}), " ")
}

func TestCallsWriteOnlyWhatTheirPointersLeadTo(t *testing.T) {
	eachBuild(t, func(t *testing.T, flags []string) {
		a, calls := recordCases(t, flags)
		for name, want := range map[string]string{
			"field": "first", "through": "b", "indirect": "c", "redirected": "c d hook", "boxed": "b", "stacked": "b",
			"fails": "", "prints": "", "frees": "", "unknown": "a b c d first second hook",
		} {
			if got := a.written(calls[name][0].effects); got != want {
				t.Errorf("%s writes %q, want %q", name, got, want)
			}
		}
		for _, c := range a.calls {
			if a.audit(c); c.effects.Doubt != "" && calls["unknown"][0] != c && !strings.Contains(c.name, "_") {
				t.Errorf("%s is in doubt: %s", c.name, c.effects.Doubt)
			}
		}
		n := a.variable("first").Start + 8
		if got := calls["field"][0].effects.Writes; !slices.Equal(got, modref.Ranges{{Start: n, End: n + 8}}) {
			t.Errorf("one field is %#x", got)
		}
		if e := calls["fails"][0].effects; !e.Kernel || len(e.Writes) != 1 || e.Writes[0].End-e.Writes[0].Start != 4 {
			t.Errorf("close does more than set errno: %+v", e)
		}
		if e := calls["frees"][0].effects; len(e.Writes) != 1 || e.Writes[0].End-e.Writes[0].Start != 40 {
			t.Errorf("free takes %#x", e.Writes)
		}
		if calls["through"][0].effects != calls["through"][1].effects {
			t.Error("the same call was analysed twice")
		}
	})
}

func TestSlicesPassOverWhatDoesNotMatter(t *testing.T) {
	eachBuild(t, func(t *testing.T, flags []string) {
		a, calls := recordCases(t, flags)
		c := calls["both"][0]
		for _, wanted := range []string{"c", "d"} {
			after := a.finish(c, a.analysis.Slice(c.effects, modref.Location{Memory: a.variable(wanted)}))
			for _, name := range []string{"c", "d"} {
				r := a.variable(name)
				if changed := !slices.Equal(a.read(c.start, r), a.read(after, r)); changed != (name == wanted) {
					t.Errorf("the slice for %s changes %s: %v", wanted, name, changed)
				}
			}
		}
	})
}

func TestStateThatIsNotConcreteYetIsFollowed(t *testing.T) {
	eachBuild(t, func(t *testing.T, flags []string) {
		a, calls := recordCases(t, flags)
		m, b := a.machine, a.machine.Exprs()
		input := b.ZExt(b.Input(0), 64)
		links := modref.Skipped{Effects: calls["links"][0].effects}
		makes := modref.Skipped{Effects: calls["makes"][0].effects, Result: input}
		unknown := modref.Skipped{Effects: calls["unknown"][0].effects}
		chosen := b.Select(b.Eq(input, b.Const(1, 64)), b.Const(a.variable("first").Start, 64), b.Const(a.variable("second").Start, 64))
		for _, test := range []struct {
			function, want string
			earlier        []modref.Skipped
			prepare        func()
		}{
			{"follows", "", nil, func() {}},
			{"follows", "d", []modref.Skipped{links}, func() {}},
			{"follows", "", []modref.Skipped{unknown}, func() {}},
			{"follows", "a b c d first second hook", []modref.Skipped{unknown}, func() { m.Memory().Watch(a.variable("link_").Start, 8, true) }},
			{"through", "c", []modref.Skipped{makes}, func() { m.SetReg(ir.RDI, memory.ValueOf(input)) }},
			{"through", "a b", nil, func() { m.SetReg(ir.RDI, memory.ValueOf(chosen)) }},
		} {
			m.Enter(calls[test.function][0].start.Clone(), func() {
				test.prepare()
				if got := a.written(a.analysis.Of(m, test.earlier...)); got != test.want {
					t.Errorf("%s after %d calls writes %q, want %q", test.function, len(test.earlier), got, test.want)
				}
			})
		}
	})
}

func TestStreamsMayHaveBuffersInEarlierArenas(t *testing.T) {
	a, calls := recordCases(t, []string{"-O2", "-w"})
	const arenaStart = heapStart + heapSize/2
	for earlier, want := range map[string]bool{"prints": true, "makes": false} {
		a.machine.Enter(calls["prints"][0].start.Clone(), func() {
			skipped := modref.Skipped{Effects: calls[earlier][0].effects, Arena: modref.Range{Start: arenaStart, End: heapStart + heapSize}}
			if got := a.analysis.Of(a.machine, skipped).Writes.Meets(arenaStart, 1); got != want {
				t.Errorf("printing writes the arena of %s: %v", earlier, got)
			}
		})
	}
}

func TestBuffersAreFoundBehindWatchedStreams(t *testing.T) {
	a, calls := recordCases(t, []string{"-O2", "-w"})
	m, c := a.machine, calls["prints"][1]
	m.Enter(c.start.Clone(), func() {
		const streamSize, bufferField = 216, 56
		stream := word(m, a.variable("stdout").Start)
		buffer := word(m, stream+bufferField)
		m.Memory().Watch(stream, streamSize, true)
		if e := a.analysis.Of(m, modref.Skipped{Effects: calls["unknown"][0].effects}); e.Doubt != "" || !e.Writes.Meets(buffer, 1) {
			t.Errorf("the buffer at %#x is not in %#x (%s)", buffer, e.Writes, e.Doubt)
		}
	})
}
