package main

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase/corpus"
)

// pathWord returns a path as an operand in a command to paste.
func pathWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return shellword.Quote(path)
}

// printNext says what can be done with the results.
func printNext(out io.Writer, r *engine.Result) {
	dir := pathWord(r.Dir)
	seeds := r.Summary.Seeds
	if seeds != nil && seeds.Written > 0 {
		line(out, "To fuzz from there, give afl-fuzz: -i %s -x %s", pathWord(filepath.Join(r.Dir, corpus.DirName)), pathWord(filepath.Join(r.Dir, corpus.DictionaryName)))
	}
	if r.Waiting > 0 && r.Summary.Verdict != engine.Reached && (seeds == nil || r.InputRead) {
		line(out, "To search on, repeat the command with: --resume --out %s", dir)
	}
	if r.Summary.Cases > 0 {
		line(out, "To run the cases again: binexec replay %s", dir)
	}
	line(out, "To see it all on one page: binexec report %s", dir)
}
