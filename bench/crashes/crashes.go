package main

import (
	"strings"
	"syscall"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/world"
)

// A crash is a real bug, since fixed, with an input that shows it.
type crash struct {
	name    string
	conda   string   // the package, unless it is Debian's
	debian  []string // the package, then those of its libraries
	argv    []string
	stdin   string
	files   []world.File
	locale  string // if it is not C
	signal  syscall.Signal
	blind   []string // the words after the program in a blind search; nil if there is none
	fixedBy string
}

func knownCrashes() []crash {
	const (
		oldCoreutils = "coreutils=8.31=h516909a_0"
		backrefs     = `\(.\?\)\(.\?\)\(.\?\)\3\2\1`
	)
	coreutils, words := []string{"coreutils=9.1-1"}, strings.Fields
	return []crash{{
		name: "od-w0", conda: "coreutils=9.4=hd590300_0", signal: syscall.SIGABRT,
		argv: words("od -w0"), blind: words("--sym-args 0 2 3"),
		fixedBy: "coreutils 2b7f3621f, bugs.gnu.org/78879",
	}, {
		name: "ls-Z-dangling", conda: oldCoreutils, signal: syscall.SIGSEGV,
		argv: words("ls -LZm"), blind: words("--sym-arg 4 --sym-files 1 1"),
		files:   []world.File{{Path: "b", Mode: syscall.S_IFLNK | 0o777, Data: []byte("missing")}},
		fixedBy: "coreutils 6fc695cb4",
	}, {
		name: "expr-backref", conda: oldCoreutils, signal: syscall.SIGSEGV,
		argv: words("expr a : " + backrefs), blind: words("--sym-arg 1 : " + backrefs),
		fixedBy: "gnulib 70b673eb76, sourceware bug 11053",
	}, {
		name: "unexpand-tabs-plus", debian: coreutils, signal: syscall.SIGABRT,
		argv: words("unexpand -t 1,+99"), blind: words("-t --sym-arg 5 --sym-stdin 32"),
		stdin:   strings.Repeat(" ", 26) + "\n",
		fixedBy: "coreutils 75e3888bd, bugs.gnu.org/79555",
	}, {
		name: "unexpand-wide-blank", conda: "coreutils=9.11=h280c20c_0", signal: syscall.SIGABRT,
		argv: words("unexpand -t1"), blind: words("-t1 --sym-stdin 27"),
		stdin: strings.Repeat("\u3000", 9), locale: "C.UTF-8",
		fixedBy: "coreutils 4ade9cf77",
	}, {
		name: "od-strings-nul", debian: coreutils, signal: syscall.SIGABRT,
		argv: words("od -S101 -N255"), blind: words("-S101 -N255 --sym-stdin 255"),
		stdin:   strings.Repeat("a", 102) + "\x00" + strings.Repeat("a", 152),
		fixedBy: "coreutils 44809c337, bugs.gnu.org/78880",
	}, {
		name: "busybox-awk-f-dir", debian: []string{"busybox=1:1.35.0-4+deb12u1+b1"}, signal: syscall.SIGSEGV,
		argv: words("busybox awk -f ."), blind: words("awk --sym-args 0 2 2"),
		fixedBy: "busybox 113685fbc",
	}, {
		name: "jq-mod-overflow", debian: words("jq=1.6-2.1+deb12u3 libjq1=1.6-2.1+deb12u3 libonig5"), signal: syscall.SIGFPE,
		argv: words("jq .%-1"), blind: words(".%-1 --sym-stdin 4"),
		stdin:   "1e19",
		fixedBy: "jq fac5553b, issue 1176",
	}, {
		name: "gawk-asort-symtab", debian: words("gawk=1:5.2.1-2 libsigsegv2 libreadline8 libmpfr6"), signal: syscall.SIGABRT,
		argv:    []string{"gawk", "BEGIN{asort(SYMTAB,a);for(i in a)print i}"},
		fixedBy: "gawk b930d79a3",
	}}
}

// choose returns the crashes in a list of names with commas between them, or all for an empty list.
func choose(list string) ([]crash, error) {
	if list == "" {
		return knownCrashes(), nil
	}
	return rig.Pick("-crashes", list, knownCrashes(), func(c crash) string { return c.name })
}
