package report

import (
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const (
	markup      = "</script><img src=x onerror=window.hit=1>"
	hostile     = markup + "\u202e\x1b[2J"
	hostileSeen = markup + `\342\200\256\033[2J`
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A specimen is a search of hostile.c, under a hostile name and with a hostile argument.
// Its targets are prize, which is reached, never, which cannot be, and the crash.
type specimen struct{ out, source, program string }

func search(t *testing.T) specimen {
	t.Helper()
	text, err := os.ReadFile("testdata/hostile.c")
	must(t, err)
	s := specimen{out: filepath.Join(t.TempDir(), "out"), source: filepath.Join(t.TempDir(), "<img src=x onerror=window.hit=1>\u202e.c")}
	must(t, os.WriteFile(s.source, []byte(strings.ReplaceAll(string(text), " */", "\u202e\x1b\xff */")), 0o644))
	s.program = testbuild.File(t, s.source, "-g", "-O0")
	program, err := guest.Load(guest.Config{Program: s.program, Words: []string{hostile, "--sym-stdin", "1"}, Input: syminput.Options{Env: world.DefaultEnv()}})
	must(t, err)
	run, err := techniques.New(program, engine.Options{
		Targets: []string{hostile, "never", "crash"}, Command: []string{"binexec", "reach", hostile + "\xff"},
		Out: s.out, Jobs: 1, Strategy: "bfs", Native: engine.NativeOff,
	})
	must(t, err)
	_, err = run.Run(t.Context())
	must(t, err)
	return s
}

func (s specimen) copy(t *testing.T) specimen {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	must(t, os.CopyFS(out, os.DirFS(s.out)))
	s.out = out
	return s
}

func (s specimen) editSummary(t *testing.T, edit func(*testcase.Summary)) {
	t.Helper()
	summary, err := testcase.ReadSummary(s.out)
	must(t, err)
	edit(summary)
	must(t, testcase.WriteOutput(s.out, "summary.json", summary.JSON()))
}

// A written page, with its warnings in one string.
type written struct{ text, warnings string }

func (s specimen) report(t *testing.T, options Options) written {
	t.Helper()
	result, err := Write(s.out, options)
	must(t, err)
	data, err := os.ReadFile(result.Path)
	must(t, err)
	return written{string(data), strings.Join(result.Warnings, "\n")}
}

func (w written) data() string {
	_, rest, _ := strings.Cut(w.text, `id="data">`)
	data, _, _ := strings.Cut(rest, "</script>")
	return data
}

func (w written) function(t *testing.T, name string) (functionData, body) {
	t.Helper()
	var code codeData
	must(t, json.Unmarshal([]byte(w.data()), &code))
	i := slices.IndexFunc(code.Functions, func(f functionData) bool { return f.Name == name })
	if i < 0 {
		t.Fatalf("there is no function %s", name)
	}
	var b body
	must(t, json.Unmarshal(code.Functions[i].Body, &b))
	return code.Functions[i], b
}

func TestReport(t *testing.T) {
	s := search(t)
	for name, test := range map[string]func(*testing.T, specimen){
		"coverage and ways":          testCoverageAndWays,
		"text stays text":            testTextStaysText,
		"damage":                     testDamage,
		"links are not followed":     testLinksAreNotFollowed,
		"files need their digest":    testFilesNeedTheirDigest,
		"an unstripped copy will do": testAnUnstrippedCopyWillDo,
		"crashes are grouped":        testCrashesAreGrouped,
		"a search that never began":  testASearchThatNeverBegan,
		"in a browser":               testInBrowser,
	} {
		t.Run(name, func(t *testing.T) { test(t, s.copy(t)) })
	}
}

func testCoverageAndWays(t *testing.T, s specimen) {
	page := s.report(t, Options{})
	if page.warnings != "" {
		t.Error(page.warnings)
	}
	for name, want := range map[string]struct {
		ran  bool
		ways []int
	}{"main": {true, []int{0, 1, 2}}, hostileSeen: {true, []int{0}}, "never": {false, []int{1}}, "fault": {true, []int{2}}, "decoy": {true, nil}} {
		_, code := page.function(t, name)
		if entry := code.Blocks[code.Entry]; entry.Covered != want.ran || !slices.Equal(entry.Ways, want.ways) {
			t.Errorf("%s begins with %+v", name, entry)
		}
	}
	main, code := page.function(t, "main")
	stop := main.Marks[slices.IndexFunc(main.Marks, func(m mark) bool { return m.Kind == stopMark })]
	for _, b := range code.Blocks {
		line := strings.TrimSpace(code.Source[b.Rows[len(b.Rows)-1]].Text)
		if isStop := strings.HasPrefix(b.Code[len(b.Code)-1], stop.Address); isStop != (line == "if (in[1] == 'n')") || b.Covered == (line == "never();") {
			t.Errorf("%s ends %+v", line, b)
		}
		if line == "}" && slices.Contains(b.Ways, 0) {
			t.Error("the way goes on beyond its target")
		}
	}
	if never, code := page.function(t, "never"); !slices.Equal(never.Imports, []string{"puts"}) || code.Blocks[0].Literals[2] != `"never"` {
		t.Errorf("never calls %v, and has the strings %v", never.Imports, code.Blocks[0].Literals)
	}
}

func testTextStaysText(t *testing.T, s specimen) {
	s.editSummary(t, func(sum *testcase.Summary) {
		place := hostile + "+0x1 (" + hostile + ")"
		sum.Gaps, sum.Endings = []testcase.Gap{{Reason: hostile, Place: place, Count: 1}}, map[string]uint64{hostile: 1}
		sum.Sites = append(sum.Sites, testcase.Site{Place: place, Forks: 9, Seconds: 9})
		sum.Libraries = []testcase.Binary{{Name: hostile, Path: hostile}}
		sum.Targets = append(sum.Targets, testcase.Target{Target: hostile, Reached: true, Case: hostile, Places: []string{hostile}, Stack: []string{place}})
		sum.Dead = []testcase.DeadFunction{{Function: hostile, Lines: []testcase.LineRange{{File: hostile}}}}
	})
	store, err := testcase.Reopen(s.out)
	must(t, err)
	defer store.Close()
	stack := []string{hostile}
	_, err = store.Add(&testcase.Case{
		Program: hostile, Native: testcase.Diverged, Differences: stack,
		Input: world.Input{Argv: stack, Env: []string{"A=" + hostile}, Stdin: []byte(hostile), Files: []world.File{{Path: hostile[2:], Mode: syscall.S_IFREG}}},
		Result: world.Result{
			Outcome: world.Outcome{Kind: world.MemoryError, Signal: hostile},
			Errors:  []world.BadAccess{{Kind: hostile, Description: hostile, Stack: stack, Freed: stack, Allocated: stack}},
		},
	})
	must(t, err)

	page := s.report(t, Options{})
	if strings.Contains(page.text, "<img") || strings.Count(page.text, "</script") != 2 || strings.Count(page.text, "<!--") != 0 {
		t.Error("the page has markup that is not its own")
	}
	var data any
	must(t, json.Unmarshal([]byte(page.data()), &data))
	isHidden := func(c rune) bool { return c != '\n' && !unicode.IsPrint(c) || c == utf8.RuneError }
	for _, text := range append(stringsIn(data), html.UnescapeString(page.text), page.warnings) {
		if i := strings.IndexFunc(text, isHidden); i >= 0 {
			t.Errorf("an invisible character follows %q", text[max(0, i-100):i])
		}
	}
	c, err := testcase.Load(filepath.Join(s.out, "cases", "000001"))
	must(t, err)
	if command := shellword.Command(s.program, c.Input); !strings.Contains(html.UnescapeString(page.text), "<pre>"+command+"</pre>") {
		t.Errorf("the page lacks %s", command)
	}
}

func stringsIn(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			all = append(all, stringsIn(element)...)
		}
	case map[string]any:
		for _, element := range value {
			all = append(all, stringsIn(element)...)
		}
	}
	return all
}

func testDamage(t *testing.T, whole specimen) {
	cut := func(path string) error { return os.Truncate(path, 100) }
	pipe := func(path string) error { os.RemoveAll(path); return syscall.Mkfifo(path, 0o644) }
	for file, want := range map[string]string{
		"summary.json": "only the cases are shown", "coverage.drcov": "no code is shown as covered", "target-1.drcov": "The way is not marked",
		"cases/000001/case.json": "1 case cannot be read",
	} {
		for _, damage := range []func(string) error{os.Remove, cut, pipe} {
			s := whole.copy(t)
			must(t, damage(filepath.Join(s.out, file)))
			if page := s.report(t, Options{}); !strings.Contains(page.text, want) || !strings.Contains(page.text, "Case 000002") {
				t.Errorf("%s is damaged, and the warnings are %q", file, page.warnings)
			}
		}
	}
	for _, n := range []float64{-1, 0, 1e-320, 1.7e308} {
		whole.editSummary(t, func(sum *testcase.Summary) {
			sum.Seconds, sum.Solver.Seconds, sum.Blocks.Covered, sum.Blocks.Total, sum.Waiting = n, n, int(n), int(n), int(n)
			sum.Timeline = []testcase.Moment{{Seconds: 1, Blocks: 1<<63 - 1}, {Seconds: n, Blocks: int(n)}}
			sum.Targets[0].Stack = []string{sum.Program.Name + "+0x0", sum.Program.Name + "+0x0", sum.Program.Name + "+0xffffffffffffffff", ""}
		})
		if page := whole.report(t, Options{}); strings.Contains(page.text, "NaN") || strings.Contains(page.text, "Zgotmpl") {
			t.Errorf("a summary full of %v spoils the page", n)
		}
	}
}

func testLinksAreNotFollowed(t *testing.T, s specimen) {
	private := s.copy(t)
	victim := filepath.Join(private.out, "victim")
	must(t, os.WriteFile(victim, []byte("as it was"), 0o644))
	link := func(name, to string) {
		must(t, os.RemoveAll(filepath.Join(s.out, name)))
		must(t, os.Symlink(to, filepath.Join(s.out, name)))
	}
	link(fileName, victim)
	for _, name := range []string{"cases/000001", "cases"} {
		link(name, filepath.Join(private.out, name))
		if strings.Contains(s.report(t, Options{}).text, "Case 000001") {
			t.Errorf("%s was followed", name)
		}
	}
	if data, _ := os.ReadFile(victim); string(data) != "as it was" {
		t.Error("the page was written through a link")
	}
	link("summary.json", filepath.Join(private.out, "summary.json"))
	if _, err := Write(s.out, Options{}); err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("got %v", err)
	}
}

func testFilesNeedTheirDigest(t *testing.T, s specimen) {
	quotes := func(options Options) bool { return strings.Contains(s.report(t, options).text, "char in[2]") }
	if !quotes(Options{}) {
		t.Error("the source is not quoted")
	}
	must(t, testcase.WriteOutput(s.out, "sources.sha256", []byte(strings.Repeat("0", 64)+"  "+s.source+"\n")))
	if quotes(Options{}) || !quotes(Options{Source: filepath.Dir(s.source)}) {
		t.Error("a file with another digest must be quoted with --source, and only then")
	}
	dir := t.TempDir()
	name := filepath.Join(dir, filepath.Base(s.source))
	must(t, os.Symlink(s.source, name))
	if quotes(Options{Source: dir}) {
		t.Error("a link led out of --source")
	}
	must(t, os.Remove(name))
	must(t, os.Link(s.source, filepath.Join(dir, "id_rsa")))
	must(t, os.Symlink("id_rsa", name))
	if quotes(Options{Source: dir}) {
		t.Error("a file that is no source code was quoted")
	}
	for _, path := range []testcase.Text{"/usr/bin/true", "/dev/null", testcase.Text(s.source)} {
		s.editSummary(t, func(sum *testcase.Summary) { sum.Program.Path = path })
		if page := s.report(t, Options{}); page.data() != "" || !strings.Contains(page.warnings, "has moved or changed") {
			t.Errorf("%s was taken for the program: %s", path, page.warnings)
		}
	}
}

func testAnUnstrippedCopyWillDo(t *testing.T, s specimen) {
	stripped := filepath.Join(t.TempDir(), "stripped")
	must(t, exec.Command(testbuild.Need(t, "strip"), "-o", stripped, s.program).Run())
	data, err := os.ReadFile(stripped)
	must(t, err)
	s.editSummary(t, func(sum *testcase.Summary) {
		sum.Program.Path, sum.Program.SHA256 = testcase.Text(stripped), digestOf(data)
	})
	if strings.Contains(s.report(t, Options{}).data(), "decoy") {
		t.Error("the stripped program has names")
	}
	linked := stripped + "-with-a-debug-file"
	must(t, os.Link(s.program, stripped+".debug"))
	must(t, exec.Command(testbuild.Need(t, "objcopy"), "--add-gnu-debuglink="+stripped+".debug", stripped, linked).Run())
	for _, program := range []string{s.program, linked} {
		if decoy, code := s.report(t, Options{Program: program}).function(t, "decoy"); decoy.Covered != decoy.Blocks || code.Source == nil {
			t.Errorf("%s: %d of %d blocks, and the source %v", program, decoy.Covered, decoy.Blocks, code.Source)
		}
	}
}

func testCrashesAreGrouped(t *testing.T, s specimen) {
	store, err := testcase.Reopen(s.out)
	must(t, err)
	defer store.Close()
	for _, caller := range strings.Split("aaabaaaa", "") {
		outcome := world.Outcome{Kind: world.Signalled, Signal: "SIGABRT", Stack: []string{"abort", caller}}
		_, err := store.Add(&testcase.Case{Input: world.Input{Argv: []string{"p"}, Stdin: make([]byte, longestCommand)}, Result: world.Result{Outcome: outcome}})
		must(t, err)
	}
	_, crashes, _ := strings.Cut(s.report(t, Options{}).text, `id="crashes"`)
	crashes, _, _ = strings.Cut(crashes, "</section>")
	if strings.Count(crashes, "<article>") != 3 || strings.Count(crashes, "<pre>binexec replay ") != mostCasesInGroup+1 || !strings.Contains(crashes, "2 more cases") {
		t.Error(crashes)
	}
}

func testASearchThatNeverBegan(t *testing.T, s specimen) {
	s.editSummary(t, func(sum *testcase.Summary) {
		*sum = testcase.Summary{Verdict: engine.Unknown, Gaps: []testcase.Gap{{Reason: guest.ErrStopped.Error(), Place: "start-up", Count: 1}}}
	})
	if page := s.report(t, Options{}); page.warnings != "" || !strings.Contains(page.text, "The search never began") {
		t.Errorf("the warnings are %q", page.warnings)
	}
	s.editSummary(t, func(sum *testcase.Summary) { sum.Gaps[0].Reason = "stopped before the control flow was recovered" })
	if strings.Contains(s.report(t, Options{}).text, "Covered 0%") {
		t.Error("the verdict gives a share of no blocks")
	}
}
