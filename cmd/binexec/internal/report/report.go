// Package report turns an output directory into one self-contained page. It runs nothing, not
// even in the model, and trusts nothing that the directory says. docs/report.md describes the page.
//
// Names, arguments and source lines stay text: control characters and those that turn the direction of
// text become octal escapes, and the page's policy admits no script but its own. Where there is not room
// for every function, those that the page links to come first, then those that ran.
package report

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/binexec/binexec/search/testcase"
)

const fileName = "report.html"

// Options say where the files of a run are now.
type Options struct {
	Program  string // in place of the recorded path
	Source   string // a directory that holds the source files, in place of the paths in the DWARF
	NoSource bool
}

// A Result is what a reader should know of the page that was written.
type Result struct {
	Path     string
	Warnings []string // what the page lacks and why, in sentences
	Sources  []string // the files that it quotes
}

// A builder gathers a page. Every string that it puts there has been through visible.
type builder struct {
	dir     string
	options Options
	summary *testcase.Summary
	program *program
	sources *sources
	cases   caseIndex
	page    page
}

// Write makes report.html in an output directory. What is missing or damaged leads to a warning, as long as something is left to show.
func Write(dir string, options Options) (*Result, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory; name the --out of reach, cover, repro, diff or seeds", dir)
	}
	b := &builder{dir: dir, options: options}
	caseDirs, casesErr := testcase.OwnCases(dir)
	summary, err := testcase.ReadSummary(dir)
	switch {
	case err != nil && casesErr != nil:
		return nil, fmt.Errorf("%s holds no results: %w, and %w; name the --out of reach, cover, repro, diff or seeds", dir, err, casesErr)
	case err != nil:
		b.warn("%v, so only the cases are shown. A search writes it when it ends; if this one was killed, go on with --resume.", err)
		summary = new(testcase.Summary)
	case casesErr != nil:
		b.warn("%v, so no case is shown.", casesErr)
	}
	b.summary = summary
	if b.sources, err = openSources(dir, options); err != nil {
		return nil, err
	}
	defer b.sources.close()
	if err := b.loadProgram(); err != nil {
		return nil, err
	}

	b.addCases(caseDirs)
	b.addTargets()
	b.addDifferences()
	b.addVerdict()
	b.addBlockers()
	b.addGaps()
	b.addEffort()
	b.addFunctions()

	html, err := b.page.render()
	if err == nil {
		err = testcase.WriteOutput(dir, fileName, html)
	}
	if err != nil {
		return nil, err
	}
	return &Result{Path: filepath.Join(dir, fileName), Warnings: b.page.Warnings, Sources: b.page.Sources}, nil
}

func (b *builder) warn(format string, args ...any) {
	b.page.Warnings = append(b.page.Warnings, visibleUpTo(fmt.Sprintf(format, args...), longestSentence))
}

// omit says what a limit has kept off the page.
func (b *builder) omit(count int, noun, where string) {
	if count > 0 {
		b.page.Omissions = append(b.page.Omissions, plural(count, noun)+" "+where)
	}
}

// firstOf returns at most so many entries of a list in the summary, and says if there are more.
func firstOf[T any](b *builder, list []T, most int, noun string) []T {
	b.omit(len(list)-most, "more "+noun, "in summary.json")
	return list[:min(len(list), most)]
}
