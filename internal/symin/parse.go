package symin

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/binexec/binexec/internal/world"
)

// The limits on symbolic input.
const (
	MaxSize         = 1 << 20     // input bytes in all
	MaxArgumentSize = 128<<10 - 1 // the kernel's own
	MaxArguments    = 255         // of one --sym-args
	MaxFiles        = 26

	// maxCommandSize is what the kernel allows for arguments, environment and their pointers.
	maxCommandSize = world.MaxStack / 4
)

// Options hold the input that is given before the program's name.
type Options struct {
	Env     []string // the complete environment
	Stdin   []byte
	Files   []world.File
	Charset string
}

type parser struct {
	*Shape
	hasStdin bool
}

// A directive is a word that describes symbolic input.
type directive struct {
	operands []string // their names
	apply    func(p *parser, operands []string) error
}

func findDirective(word string) (directive, bool) {
	switch word {
	case "--sym-arg", "-sym-arg":
		return directive{[]string{"N"}, (*parser).symArg}, true
	case "--sym-args", "-sym-args":
		return directive{[]string{"MIN", "MAX", "N"}, (*parser).symArgs}, true
	case "--sym-files", "-sym-files":
		return directive{[]string{"NUM", "N"}, (*parser).symFiles}, true
	case "--sym-stdin", "-sym-stdin":
		return directive{[]string{"N"}, (*parser).symStdin}, true
	case "--charset":
		return directive{[]string{"SET"}, (*parser).setCharset}, true
	case "--sym-stdout", "-sym-stdout", "--max-fail", "-max-fail":
		return directive{apply: func(*parser, []string) error {
			return errors.New("is not supported yet; leave it out")
		}}, true
	}
	return directive{}, false
}

// Parse reads the words that follow the program's name.
func Parse(argv0 string, words []string, opts Options) (*Shape, error) {
	files, err := world.Tree(opts.Files)
	if err != nil {
		return nil, err
	}
	in := world.Input{Argv: []string{argv0}, Env: opts.Env, Stdin: opts.Stdin, Files: files}
	p := &parser{Shape: Concrete(in), hasStdin: len(opts.Stdin) > 0}
	if err := p.setCharset([]string{opts.Charset}); err != nil {
		return nil, blame("--charset", []string{opts.Charset}, err)
	}
	for len(words) > 0 && words[0] != "--" {
		if words, err = p.next(words[0], words[1:]); err != nil {
			return nil, err
		}
	}
	for _, word := range words[min(1, len(words)):] {
		p.addArgument(text{data: []byte(word)})
	}
	slices.SortFunc(p.files, func(a, b file) int { return strings.Compare(a.path, b.path) })
	if err := p.checkCommandSize(); err != nil {
		return nil, err
	}
	return p.Shape, nil
}

// next reads one word and its operands, and returns the words after them.
func (p *parser) next(word string, rest []string) ([]string, error) {
	name, attached, hasAttached := strings.Cut(word, "=")
	d, ok := findDirective(name)
	if !ok {
		p.addArgument(text{data: []byte(word)})
		return rest, nil
	}
	if hasAttached {
		rest = append([]string{attached}, rest...)
	}
	if len(rest) < len(d.operands) {
		return nil, blame(name, rest, fmt.Errorf("lacks an operand; write %s %s", name, strings.Join(d.operands, " ")))
	}
	operands := rest[:len(d.operands)]
	if err := d.apply(p, operands); err != nil {
		return nil, blame(name, operands, err)
	}
	return rest[len(operands):], nil
}

// blame puts the words at fault before an error, in a form that is safe to print.
func blame(name string, operands []string, err error) error {
	for _, operand := range operands {
		if operand == "" || strings.ContainsFunc(operand, func(r rune) bool { return r <= ' ' || r > '~' }) {
			operand = strconv.QuoteToASCII(operand)
		}
		name += " " + operand
	}
	return fmt.Errorf("%s: %w", name, err)
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

func number(name, word string, limit int) (int, error) {
	value, err := strconv.Atoi(word)
	if !isNumber(word) || err != nil || value > limit {
		return 0, fmt.Errorf("%s must be a whole number from 0 to %d", name, limit)
	}
	return value, nil
}

// allocate adds input bytes, and returns the first.
func (p *parser) allocate(count int, r role) (uint32, error) {
	first := len(p.roles)
	if first+count > MaxSize {
		return 0, fmt.Errorf("makes more than %d symbolic bytes in all; ask for fewer", MaxSize)
	}
	p.roles = append(p.roles, slices.Repeat([]role{r}, count)...)
	return uint32(first), nil
}

func (p *parser) unknownText(size int, kind roleKind) (t text, err error) {
	t = text{data: make([]byte, size), holes: make([]int, size)}
	for i := range t.holes {
		t.holes[i] = i
	}
	t.first, err = p.allocate(size, role{kind: kind})
	return t, err
}

// sizeOrTemplate reads an operand that may be either, and gives its bytes the matching role.
func (p *parser) sizeOrTemplate(word string, limit int, ifSize, ifTemplate roleKind) (text, error) {
	if isNumber(word) {
		size, err := number("N", word, limit)
		if err != nil {
			return text{}, err
		}
		return p.unknownText(size, ifSize)
	}
	t, err := parseTemplate(word)
	if err != nil {
		return t, err
	}
	if ifTemplate == templateByte && bytes.IndexByte(t.data, 0) >= 0 {
		return t, errors.New("holds a NUL byte, which an argument cannot; leave it out")
	}
	t.first, err = p.allocate(len(t.holes), role{kind: ifTemplate})
	return t, err
}

func (p *parser) symArg(operands []string) error {
	t, err := p.sizeOrTemplate(operands[0], MaxArgumentSize, argumentByte, templateByte)
	p.addArgument(t)
	return err
}

func (p *parser) symArgs(operands []string) error {
	least, errLeast := number("MIN", operands[0], MaxArguments)
	most, errMost := number("MAX", operands[1], MaxArguments)
	size, errSize := number("N", operands[2], MaxArgumentSize)
	err := cmp.Or(errLeast, errMost, errSize)
	if err != nil {
		return err
	}
	if least > most {
		return errors.New("MIN is above MAX; write --sym-args MIN MAX N")
	}
	group := argumentGroup{least: least, texts: make([]text, most)}
	if least < most {
		group.count, err = p.allocate(1, role{kind: choice, low: byte(least), high: byte(most)})
	}
	for i := 0; i < most && err == nil; i++ {
		group.texts[i], err = p.unknownText(size, argumentByte)
	}
	p.arguments = append(p.arguments, group)
	return err
}

func (p *parser) symFiles(operands []string) error {
	count, errCount := number("NUM", operands[0], MaxFiles)
	size, errSize := number("N", operands[1], MaxSize)
	if err := cmp.Or(errCount, errSize); err != nil {
		return err
	}
	for i := range count {
		name := string(rune('A' + i))
		if slices.ContainsFunc(p.files, func(f file) bool { return f.path == name }) {
			return fmt.Errorf("the file %s is given already; use --sym-files once, and other names for --file", name)
		}
		t, err := p.unknownText(size, dataByte)
		if err != nil {
			return err
		}
		p.files = append(p.files, file{name, syscall.S_IFREG | 0o644, t})
	}
	return nil
}

func (p *parser) symStdin(operands []string) (err error) {
	switch {
	case p.hasStdin:
		return errors.New("standard input is given already; use one --sym-stdin or --stdin")
	case operands[0] == "unbounded":
		return errors.New("is not supported yet; give a number of bytes")
	}
	p.hasStdin = true
	p.stdin, err = p.sizeOrTemplate(operands[0], MaxSize, dataByte, dataByte)
	return err
}

func (p *parser) setCharset(operands []string) (err error) {
	p.charset, err = parseCharset(operands[0])
	return err
}

func (p *parser) checkCommandSize() error {
	count, size := p.ArgumentRoom()
	for _, entry := range p.env {
		count, size = count+1, size+len(entry)+1
	}
	if size += 8 * count; size > maxCommandSize {
		return fmt.Errorf("the arguments and environment take %d bytes, and Linux allows %d; shorten them", size, maxCommandSize)
	}
	return nil
}
