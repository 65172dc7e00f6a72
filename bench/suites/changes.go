package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A change puts other text in the place of some bytes of one line.
type change struct {
	from, to int
	text     string
}

func (c change) apply(source string) string { return source[:c.from] + c.text + source[c.to:] }

// describe returns the number of the line, and what it becomes.
func (c change) describe(source string) string {
	start := strings.LastIndexByte(source[:c.from], '\n') + 1
	line, _, _ := strings.Cut(c.apply(source)[start:], "\n")
	return fmt.Sprintf("%d: %s (for %q)", 1+strings.Count(source[:start], "\n"), strings.TrimSpace(line), source[c.from:c.to])
}

// A kind of change replaces the first group of a pattern.
type kind struct {
	pattern      string
	replacements func(old string) []string
}

func kinds() []kind {
	anotherOf := func(operators ...string) func(string) []string {
		return func(old string) []string {
			return slices.DeleteFunc(slices.Clone(operators), func(o string) bool { return o == old })
		}
	}
	return []kind{
		{`\s(<=?|>=?|[=!]=) `, anotherOf("<", "<=", ">", ">=", "==", "!=")},
		{`\s([-+*/%])=? `, anotherOf("+", "-", "*", "/", "%")},
		{`[^\w.](0|[1-9]\d*)[^\w.]`, func(old string) []string {
			value, _ := strconv.Atoi(old)
			return []string{strconv.Itoa(value - 1), strconv.Itoa(value + 1)}
		}},
		{`(?m)\b(?:if|while) (\(.*\))$`, func(old string) []string { return []string{"(!" + old + ")"} }},
		{`(?m)^ +((?:[*+-]*[\w.>\[\]-]+(?: [-+*/|&]?= .*| \(.*\)|\+\+|--)|(?:\+\+|--)\w+|break|continue));$`, func(string) []string { return []string{""} }},
	}
}

// codeOf blanks all but the code in the bodies of functions, which are in GNU's style.
func codeOf(source string) string {
	blank := func(text string) string { return regexp.MustCompile(`[^\n]`).ReplaceAllString(text, " ") }
	plain := regexp.MustCompile(`(?sm)/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|^ *#(?:\\\n|[^\n])*|\bassert \([^;]*;`).ReplaceAllStringFunc(source, blank)
	code := []byte(blank(plain))
	for _, body := range regexp.MustCompile(`(?s)\)\n\{\n.*?\n\}\n`).FindAllStringIndex(plain, -1) {
		copy(code[body[0]:], plain[body[0]:body[1]])
	}
	return string(code)
}

// possibleChanges returns those of each kind that the source has a place for.
func possibleChanges(source string) (byKind [][]change) {
	code := codeOf(source)
	for _, k := range kinds() {
		var changes []change
		for _, at := range regexp.MustCompile(k.pattern).FindAllStringSubmatchIndex(code, -1) {
			for _, text := range k.replacements(source[at[2]:at[3]]) {
				changes = append(changes, change{at[2], at[3], text})
			}
		}
		if len(changes) > 0 {
			byKind = append(byKind, changes)
		}
	}
	return byKind
}

func draw(random *rand.Rand, byKind [][]change) change {
	changes := byKind[random.IntN(len(byKind))]
	return changes[random.IntN(len(changes))]
}
