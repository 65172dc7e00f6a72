package ktest

import (
	"fmt"
	"strconv"
	"strings"
)

// A layout is what the words after the program's name say.
type layout struct {
	groups          []group
	files, fileSize int
	stdinSize       int
	hasStdout       bool
	failures        int
}

// A group is one fixed argument, or from least to most symbolic ones of up to size bytes.
type group struct {
	isFixed           bool
	text              string
	least, most, size int
}

const mostFiles = 26

func parseLayout(words []string) (l layout, err error) {
	for len(words) > 0 && err == nil {
		word := words[0]
		words = words[1:]
		operands := func(into ...*int) {
			for _, n := range into {
				if len(words) == 0 {
					err = fmt.Errorf("has %s without its numbers", word)
					return
				}
				value, bad := strconv.ParseUint(words[0], 10, 24)
				if bad != nil {
					err = fmt.Errorf("has %s with %+q, which is no number of KLEE's", word, words[0])
					return
				}
				*n, words = int(value), words[1:]
			}
		}
		option := word
		if strings.HasPrefix(word, "--") {
			option = word[1:]
		}
		switch g := (group{least: 1, most: 1}); option {
		case "-sym-arg":
			operands(&g.size)
			l.groups = append(l.groups, g)
		case "-sym-args":
			operands(&g.least, &g.most, &g.size)
			l.groups = append(l.groups, g)
		case "-sym-files":
			operands(&l.files, &l.fileSize)
		case "-sym-stdin":
			operands(&l.stdinSize)
		case "-sym-stdout":
			l.hasStdout = true
		case "-max-fail":
			operands(&l.failures)
		case "-fd-fail":
			l.failures = 1
		case "-save-all-writes": // a real file always does
		default:
			g.isFixed, g.text = true, word
			l.groups = append(l.groups, g)
		}
	}
	if err == nil && l.files > mostFiles {
		err = fmt.Errorf("has %d files, and the alphabet names %d", l.files, mostFiles)
	}
	return l, err
}

func (l layout) words() (words []string) {
	add := func(option string, operands ...int) {
		words = append(words, option)
		for _, n := range operands {
			words = append(words, strconv.Itoa(n))
		}
	}
	for _, g := range l.groups {
		switch {
		case g.isFixed:
			add(g.text)
		case g.least == 1 && g.most == 1:
			add("--sym-arg", g.size)
		default:
			add("--sym-args", g.least, g.most, g.size)
		}
	}
	if l.files > 0 {
		add("--sym-files", l.files, l.fileSize)
	}
	if l.stdinSize > 0 {
		add("--sym-stdin", l.stdinSize)
	}
	if l.hasStdout {
		add("--sym-stdout")
	}
	if l.failures > 0 {
		add("--max-fail", l.failures)
	}
	return words
}

func fileName(index int) string { return string(rune('A' + index)) }

// fallibleCalls returns the calls that KLEE has a counter for, in its order.
func fallibleCalls() []string { return []string{"read", "write", "close", "ftruncate", "getcwd"} }
