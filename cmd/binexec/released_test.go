package main

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// An oldRun is an output directory that a release wrote, unpacked beside the files that it was run on.
type oldRun struct {
	*testing.T
	dir     string
	words   []string          // its command
	files   map[string][]byte // by their paths in dir
	summary *testcase.Summary
}

func TestTheResultsOfReleasesOpenAndResume(t *testing.T) {
	t.Parallel()
	for name, resume := range map[string]func(*oldRun){
		"3afef9a-reach":      (*oldRun).resumeReach,
		"3afef9a-cover":      (*oldRun).resumeCover,
		"3afef9a-seeds":      (*oldRun).resumeSeeds,
		"3afef9a-repro":      (*oldRun).resumeRepro,
		"3afef9a-repro-done": (*oldRun).retellRepro,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := unpackOldRun(t, name)
			r.expectToOpen()
			resume(r)
			r.expectNothingLost()
			r.expectToOpen()
		})
	}
}

func (r *oldRun) resumeReach() {
	r.binexec(r.resuming()...)
	now := r.summaryNow()
	if len(now.Targets) != 2 || now.Targets[0].Case != r.summary.Targets[0].Case || !now.Targets[1].Reached || !r.hasSolvedRiddle() {
		r.Errorf("the targets are %+v", now.Targets)
	}
	r.expectFindings()
}

// Each of the ten paths has one case, whichever run found it.
func (r *oldRun) resumeCover() {
	r.binexec(r.resuming()...)
	outcomes := map[string]bool{}
	for _, c := range r.cases() {
		outcomes[c.Result.Outcome.String()] = true
	}
	if now := r.summaryNow(); now.Verdict != "exhausted" || now.Paths != 10 || now.Cases != 10 || len(outcomes) != 10 {
		r.Errorf("%s, with %d paths and %d cases for %v", now.Verdict, now.Paths, now.Cases, outcomes)
	}
	r.expectFindings()
}

// The inputs of --in are not offered again, so only the checkpoint can count them.
func (r *oldRun) resumeSeeds() {
	words := r.resuming()
	in := slices.Index(words, "--in")
	var said bytes.Buffer
	search := r.command(slices.Delete(words, in, in+2)...)
	search.Stdout, search.Stderr = &said, &said
	check(r, search.Start())
	ended := make(chan error, 1)
	go func() { ended <- search.Wait() }()
	for len(ended) == 0 && !r.hasSolvedRiddle() {
		time.Sleep(5 * time.Millisecond)
	}
	_ = search.Process.Signal(syscall.SIGINT) // it may have ended
	if err := <-ended; err != nil || !r.hasSolvedRiddle() {
		r.Fatalf("%v: %s", err, &said)
	}
	corpus, err := os.ReadDir(filepath.Join(r.dir, "out/corpus"))
	check(r, err)
	was, now := r.summary.Seeds, r.summaryNow().Seeds
	if now.Read != was.Read || now.Solved <= was.Solved || now.Edges < was.Edges || now.Written != len(corpus) {
		r.Errorf("the counts went from %+v to %+v, with %d inputs in the corpus", was, now, len(corpus))
	}
	r.expectFindings()
}

func (r *oldRun) resumeRepro() {
	if said := r.binexec(r.resuming()...); !strings.Contains(said, "Reproduced (signal SIGILL; confirmed") || !r.hasSolvedRiddle() {
		r.Error(said)
	}
}

// Only the checkpoint knows how the answer came about.
func (r *oldRun) retellRepro() {
	said := r.binexec(r.resuming()...)
	for _, want := range []string{"Reproduced (signal SIGILL; confirmed", "a search of 8 bytes of data", "16 before shrinking", "riddle+0x400139   #0 riddle+0x400139"} {
		if !strings.Contains(said, want) {
			r.Errorf("no %q in: %s", want, said)
		}
	}
	if was, now := r.summary, r.summaryNow(); now.Cases != 1 || now.Paths != was.Paths || now.Work != was.Work || now.Seconds < was.Seconds {
		r.Errorf("from %s to %s", was.JSON(), now.JSON())
	}
}

// expectToOpen expects replay and report to take all the cases.
func (r *oldRun) expectToOpen() {
	cases := r.cases()
	if len(cases) > 0 {
		if said := r.binexec("replay", "out"); !strings.Contains(said, strconv.Itoa(len(cases))+" as recorded, 0 otherwise") {
			r.Error(said)
		}
	}
	r.binexec("report", "out")
	page, err := os.ReadFile(filepath.Join(r.dir, "out/report.html"))
	check(r, err)
	for _, c := range cases {
		if signal := c.Result.Outcome.Signal; signal != "" && !bytes.Contains(page, []byte(signal+" in <a")) {
			r.Errorf("the report lacks the crash with %s", signal)
		}
	}
}

func (r *oldRun) expectNothingLost() {
	for name, was := range r.files {
		// A case.json may gain fields, and replay holds it to its outcome.
		if !strings.HasPrefix(name, "out/corpus/") && !strings.HasPrefix(name, "out/cases/") || strings.HasSuffix(name, ".json") {
			continue
		}
		if now, err := os.ReadFile(filepath.Join(r.dir, name)); err != nil || !bytes.Equal(now, was) {
			r.Errorf("%s went from %q to %q: %v", name, was, now, err)
		}
	}
	was, now, cases := r.summary, r.summaryNow(), r.cases()
	if now.Cases != len(cases) || now.Paths < was.Paths || now.Blocks.Covered != 10 || now.Diverged != 0 {
		r.Errorf("with %d cases, from %s to %s", len(cases), was.JSON(), now.JSON())
	}
}

// expectFindings expects one case for each of the program's two crashes, listed whichever run wrote it.
func (r *oldRun) expectFindings() {
	now := r.summaryNow()
	var crashes, listed []int
	for i, c := range r.cases() {
		if c.Result.Outcome.Signal != "" {
			crashes = append(crashes, i+1)
		}
	}
	for _, f := range now.Findings {
		listed = append(listed, testcase.Number(f.Case))
	}
	if slices.Sort(listed); len(crashes) != 2 || !slices.Equal(crashes, listed) {
		r.Errorf("the cases %v crash, and the findings are %+v", crashes, now.Findings)
	}
}

func (r *oldRun) resuming() []string { return slices.Insert(slices.Clone(r.words), 1, "--resume") }

func (r *oldRun) summaryNow() *testcase.Summary {
	summary, err := testcase.ReadSummary(filepath.Join(r.dir, "out"))
	check(r, err)
	return summary
}

func (r *oldRun) cases() (cases []*testcase.Case) {
	dirs, _ := testcase.List(filepath.Join(r.dir, "out")) // there may be none
	for _, dir := range dirs {
		c, err := testcase.Load(dir)
		check(r, err)
		cases = append(cases, c)
	}
	return cases
}

func (r *oldRun) hasSolvedRiddle() bool {
	return slices.ContainsFunc(r.cases(), func(c *testcase.Case) bool { return c.Result.Outcome.Signal == "SIGILL" })
}

// inPlace runs a program in /srv, which shows the working directory. Cases and digests hold absolute paths,
// so the runs were recorded there. The program runs as an ordinary user, whose sandbox needs no second one.
func (r *oldRun) inPlace(words ...string) *exec.Cmd {
	const script = `mount --bind . /srv && cd /srv && exec unshare --map-user=1000 --map-group=1000 "$@"`
	command := exec.CommandContext(r.Context(), testbuild.Need(r, "unshare"), append([]string{"-rm", "sh", "-c", script, "sh"}, words...)...)
	command.Dir = r.dir
	return command
}

func (r *oldRun) command(args ...string) *exec.Cmd {
	return r.inPlace(append([]string{"binexec"}, args...)...)
}

// binexec expects success, and returns what was printed.
func (r *oldRun) binexec(args ...string) string {
	r.Helper()
	said, err := r.command(args...).CombinedOutput()
	if err != nil {
		r.Fatalf("%q: %v: %s", args, err, said)
	}
	return string(said)
}

// unpackOldRun reads an archive whose comment ends in its command.
func unpackOldRun(t *testing.T, name string) *oldRun {
	r := &oldRun{T: t, dir: t.TempDir(), files: map[string][]byte{}}
	if said, err := r.inPlace("true").CombinedOutput(); err != nil {
		t.Skipf("no user namespace in which to mount a directory at /srv: %s", said)
	}
	r.unpack("subjects", 0o755)
	_, command, _ := strings.Cut(r.unpack(name, 0o644), "\tbinexec ")
	r.words, r.summary = strings.Fields(command), r.summaryNow()
	return r
}

func (r *oldRun) unpack(name string, mode os.FileMode) (comment string) {
	archive, err := txtar.ParseFile(filepath.Join("testdata/released", name+".txtar"))
	check(r, err)
	for _, f := range archive.Files {
		check(r, os.MkdirAll(filepath.Join(r.dir, filepath.Dir(f.Name)), 0o755))
		if strings.HasSuffix(f.Name, "/") {
			continue
		}
		if name, ok := strings.CutSuffix(f.Name, ".hex"); ok {
			f.Name = name
			f.Data, err = decodeListing(string(f.Data))
		} else if name, ok := strings.CutSuffix(f.Name, ".base64"); ok {
			f.Name = name
			f.Data, err = base64.StdEncoding.AppendDecode(nil, f.Data)
		}
		check(r, errors.Join(err, os.WriteFile(filepath.Join(r.dir, f.Name), f.Data, mode)))
		r.files[f.Name] = f.Data
	}
	return string(archive.Comment)
}

// decodeListing reads hexadecimal bytes, offsets such as @40, and comments.
func decodeListing(listing string) (data []byte, err error) {
	for line := range strings.Lines(listing) {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(line) {
			if digits, ok := strings.CutPrefix(word, "@"); ok {
				var offset uint64
				offset, err = strconv.ParseUint(digits, 16, 16)
				data = append(data, make([]byte, int(offset)-len(data))...)
			} else {
				data, err = hex.AppendDecode(data, []byte(word))
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return data, nil
}
