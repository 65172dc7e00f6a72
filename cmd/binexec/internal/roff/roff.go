// Package roff sets the help of a command as a man page.
package roff

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// A Page is a page of section 1, in the man macros.
type Page struct{ text bytes.Buffer }

// New starts a page with its NAME section. It has no date, so that builds repeat.
func New(name, summary, source string) *Page {
	p := new(Page)
	p.line(`.TH "%s" 1 "" "%s" "User Commands"`, escape(strings.ToUpper(name)), escape(source))
	p.line(".nh\n.ad l\n.ss 12 0") // no hyphenation, a ragged edge, and one space after a sentence
	p.Section("NAME")
	p.line(`%s \- %s`, escape(name), escape(strings.ToLower(summary[:1])+summary[1:]))
	return p
}

// Bytes returns the page's source.
func (p *Page) Bytes() []byte { return p.text.Bytes() }

// Section starts a section.
func (p *Page) Section(title string) { p.line(".SH %s", title) }

// Subsection starts a part of a section.
func (p *Page) Subsection(title string) { p.line(".SS %s", escape(title)) }

// Synopsis adds a form of a command.
func (p *Page) Synopsis(command, operands string) {
	p.line(".in +4n\n.ti -4n\n%s%s\n.in", `\fB`+escape(command)+`\fR`, markUp(operands))
}

// Definition adds a term, with its meaning indented below it.
func (p *Page) Definition(term, meaning string) {
	p.line(".TP\n%s\n%s", markUp(term), escape(meaning))
}

// Help adds a text that was laid out for a terminal. Lines at the margin are filled. An indented line
// is a definition if it has two columns, and then deeper lines continue it; otherwise it stays as it is.
func (p *Page) Help(text string) {
	const betweenBlocks, inProse = -1, 0
	indent := betweenBlocks // that of the block's first line
	for line := range strings.Lines(text) {
		words := strings.TrimSpace(line)
		term, meaning, isDefinition := SplitDefinition(line)
		switch depth := strings.Index(line, words); {
		case words == "":
			indent = betweenBlocks
		case depth == 0 && indent != inProse:
			p.line(".PP\n%s", escape(words))
			indent = inProse
		case depth == 0, indent > 0 && depth > indent:
			p.line("%s", escape(words))
		case isDefinition:
			p.Definition(term, meaning)
			indent = depth
		default:
			p.line(".PP\n.RS 4")
			p.command(words)
			p.line(".RE")
			indent = betweenBlocks
		}
	}
}

// SplitDefinition parts an indented line of two columns.
func SplitDefinition(line string) (term, meaning string, ok bool) {
	term, meaning, ok = strings.Cut(strings.TrimSpace(line), "  ")
	return term, strings.TrimSpace(meaning), ok && strings.HasPrefix(line, " ")
}

// Examples adds shell commands, each of which may follow comments that say what it does.
func (p *Page) Examples(text string) {
	inCaption := false
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", "")) {
		line = strings.TrimSpace(line)
		caption, isCaption := strings.CutPrefix(line, "# ")
		if line != "" && !inCaption {
			p.line(".PP")
		}
		if inCaption = isCaption; isCaption {
			p.line("%s", escape(caption))
		} else if line != "" {
			p.line(".RS 4")
			p.command(line)
			p.line(".RE")
		}
	}
}

// command folds a shell command so that it fits 80 columns, and can still be pasted.
func (p *Page) command(text string) {
	const width = 64
	words := regexp.MustCompile(`#.*|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+`).FindAllString(text, -1)
	p.line(".EX")
	line := words[0]
	for _, word := range words[1:] {
		if len(line)+1+len(word) > width {
			p.line("%s", escape(line+` \`))
			line = "   "
		}
		line += " " + word
	}
	p.line("%s\n.EE", escape(line))
}

func (p *Page) line(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

// markUp sets options and the names of pages in bold, and placeholders in italics.
func markUp(text string) string {
	var out strings.Builder
	end := 0
	for _, at := range regexp.MustCompile(`(\B--?[a-z][a-z-]*|[a-z-]+\(1\))|\b[A-Z][A-Z_]*\b`).FindAllStringSubmatchIndex(text, -1) {
		font := `\fI`
		if at[2] >= 0 {
			font = `\fB`
		}
		out.WriteString(escape(text[end:at[0]]) + font + escape(text[at[0]:at[1]]) + `\fR`)
		end = at[1]
	}
	return out.String() + escape(text[end:])
}

// escape keeps roff from acting on text, and from turning its quotes and hyphens into ones that a shell does not know.
func escape(text string) string {
	special := map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '~': `\(ti`, '^': `\(ha`, '\n': " "}
	var out strings.Builder
	if strings.HasPrefix(text, ".") {
		out.WriteString(`\&`)
	}
	for _, r := range text {
		switch {
		case special[r] != "":
			out.WriteString(special[r])
		case r > unicode.MaxASCII:
			fmt.Fprintf(&out, `\[u%04X]`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
