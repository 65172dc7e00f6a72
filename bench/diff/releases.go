package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// eachTool runs a job for each chosen tool, with its index in tools and the paths of its two builds.
func (b *bench) eachTool(ctx context.Context, do func(ctx context.Context, core rig.Core, index int, old, current string) error) error {
	old, oldErr := rig.Conda("coreutils=8.31=h516909a_0")
	current, err := rig.Conda("coreutils=9.11=h280c20c_0")
	chosen := tools()
	if b.tools != "all" && b.tools != "tuning" && err == nil {
		chosen, err = rig.Pick("-tools", b.tools, chosen, func(t tool) string { return t.name })
	}
	if err := errors.Join(oldErr, err); err != nil {
		return err
	}
	var jobs []rig.Job
	for i, t := range tools() {
		if slices.ContainsFunc(chosen, func(c tool) bool { return c.name == t.name }) && (b.tools != "tuning" || !isHeldOut(i)) {
			jobs = append(jobs, func(ctx context.Context, core rig.Core) error {
				return do(ctx, core, i, filepath.Join(old, "bin", t.name), filepath.Join(current, "bin", t.name))
			})
		}
	}
	return rig.RunJobs(ctx, b.cores, jobs)
}

// A score has, for each change of a tool, the arguments of the first difference that shows it, or nil.
type score struct {
	Differences int
	Arguments   [][]string
}

func scoreOf(changes []change, finds []find) *score {
	s := &score{Differences: len(finds), Arguments: make([][]string, len(changes))}
	for i, c := range changes {
		if at := slices.IndexFunc(finds, func(f find) bool { return c.isShownBy(f.Difference, f.Case) }); at >= 0 {
			s.Arguments[i] = finds[at].Case.Input.Argv[1:]
		}
	}
	return s
}

// news prints what it has even if it is interrupted.
func (b *bench) news(ctx context.Context) error {
	all := tools()
	scores := make([]*score, len(all))
	err := b.eachTool(ctx, func(ctx context.Context, core rig.Core, i int, old, current string) (err error) {
		scores[i], err = rig.Resume(b.journal, rig.ShortHash(fmt.Append(nil, all[i], b.limit, b.seed)), func() (*score, error) {
			finds, err := b.compare(ctx, core, b.limit, old, []string{current})
			if err != nil {
				return nil, err
			}
			return scoreOf(all[i].changes, finds), nil
		})
		return err
	})
	rows := [][]string{{"Tool", "Differences", "Change in NEWS", "Found with"}}
	found, listed := map[bool]int{}, map[bool]int{} // by whether they are held out
	for i, s := range scores {
		for n := 0; s != nil && n < len(s.Arguments); n++ {
			name, arguments := all[i].name, "-"
			if listed[isHeldOut(i)]++; isHeldOut(i) {
				name += " †"
			}
			if s.Arguments[n] != nil {
				found[isHeldOut(i)]++
				arguments = fmt.Sprintf("%+.20q", s.Arguments[n])
			}
			rows = append(rows, []string{name, fmt.Sprint(s.Differences), all[i].changes[n].news, arguments})
		}
	}
	fmt.Printf("%d of %d changes are found in %v for each tool; of those held out (†), %d of %d.\n\n",
		found[false]+found[true], listed[false]+listed[true], b.limit, found[true], listed[true])
	rig.PrintMarkdown(os.Stdout, rows)
	return err
}

func (b *bench) examples(ctx context.Context) error {
	return b.eachTool(ctx, func(ctx context.Context, core rig.Core, i int, old, current string) (failures error) {
		for _, c := range tools()[i].changes {
			var options []string
			words := c.example
			if strings.HasPrefix(words[0], "--env=") {
				options, words = []string{words[0]}, words[1:]
			}
			if !slices.Contains(words, "--sym-stdin") {
				options = append(options, "--input=none")
			}
			finds, err := b.compare(ctx, core, 2*time.Second, old, append([]string{current}, words...), options...)
			if err == nil && scoreOf([]change{c}, finds).Arguments[0] == nil {
				err = fmt.Errorf("%s: the example of %q does not show it", tools()[i].name, c.news)
			}
			failures = errors.Join(failures, err)
		}
		return failures
	})
}
