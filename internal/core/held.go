package core

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/binexec/binexec/internal/world"
)

// Held is what a core holds of the process's input. All of it may be secret.
type Held struct {
	Argv, Env []string     // as exec laid them out
	Stdin     []byte       // the last bufferful
	Files     []world.File // the last bufferful of open files, under a guess at their paths as Argv spells them
	Texts     [][]byte     // other likely input, the likeliest first
}

// Held returns what is left of the process's input.
func (p *Process) Held() Held {
	var h Held
	h.Argv, h.Env = p.dump.arguments()
	known := [][]byte{[]byte(strings.Join(slices.Concat(h.Argv, h.Env), "\x00"))}
	var files [][]byte
	for _, s := range p.dump.streams() {
		data, other := p.dump.contents(s)
		if other != nil {
			h.Texts = append(h.Texts, other)
		}
		if known = append(known, data); s.fd == 0 {
			h.Stdin = data
		} else {
			files = append(files, data)
		}
	}
	h.nameFiles(files)
	for _, m := range p.modules {
		known = append(known, []byte(m.path), m.file.Data)
	}
	h.Texts = append(h.Texts, p.dump.texts(known)...)
	return h
}

// nameFiles pairs the contents of open files with the arguments that look most like names, in order.
func (h *Held) nameFiles(contents [][]byte) {
	var operands []int
	for i := len(h.Argv) - 1; i > 0; i-- {
		name := operand(h.Argv[i])
		isRepeat := slices.ContainsFunc(operands, func(j int) bool { return operand(h.Argv[j]) == name })
		if strings.Trim(path.Base(name), "./") != "" && name[0] != '-' && !inSystem(name) && !isRepeat {
			operands = append(operands, i)
		}
	}
	slices.SortStableFunc(operands, func(i, j int) int { return cmp.Compare(oddness(h.Argv[i]), oddness(h.Argv[j])) })
	operands = operands[:min(len(operands), len(contents))]
	slices.Sort(operands)
	for n, data := range contents {
		if n < len(operands) {
			h.Files = append(h.Files, world.File{Path: operand(h.Argv[operands[n]]), Mode: syscall.S_IFREG | 0o644, Data: data})
		} else if len(data) > 0 {
			h.Texts = append(h.Texts, data)
		}
	}
}

// operand returns an argument, less a start such as "--input=".
func operand(arg string) string {
	if option, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(option, "-") {
		return value
	}
	return arg
}

// oddness ranks an argument by how little it looks like a file's name.
func oddness(arg string) int {
	switch {
	case strings.ContainsAny(arg, " \n\\{}()[]*|$%^;"), strings.Trim(arg, "0123456789.,+") == "":
		return 2
	case strings.ContainsAny(arg, "./"):
		return 0
	}
	return 1
}

// texts returns the longest runs of text in the process's data that are no part of anything known.
// Input that was read without stdio, or whose stream is closed, is often among them.
func (d *Dump) texts(known [][]byte) [][]byte {
	const minLength, maxLength, maxCandidates, maxTexts = 4, 64 << 10, 256, 16
	var runs [][]byte
	keepLongest := func() {
		slices.SortFunc(runs, func(x, y []byte) int { return cmp.Or(cmp.Compare(len(y), len(x)), bytes.Compare(x, y)) })
		runs = slices.CompactFunc(runs, bytes.Equal)
		runs = runs[:min(len(runs), maxCandidates)]
	}
	d.memory.eachWritable(0, func(_ uint64, data []byte, _ int) {
		for i := 0; i < len(data); i++ {
			if data[i] == 0 {
				continue
			}
			n := textLength(data[i:])
			if n >= minLength && !inPointer(data, i, n) {
				if runs = append(runs, bytes.Clone(data[i:][:min(n, maxLength)])); len(runs) > 4*maxCandidates {
					keepLongest()
				}
			}
			i += n
		}
	})
	keepLongest()
	var texts [][]byte
	for _, run := range runs {
		isKnown := slices.ContainsFunc(known, func(k []byte) bool { return bytes.Contains(k, run) })
		if len(texts) < maxTexts && !isKnown && !isSystemText(run) {
			texts = append(texts, run)
		}
	}
	return texts
}

// inPointer reports whether a short run lies in a word that has the form of an address.
func inPointer(data []byte, start, length int) bool {
	if start%8+length > 6 || start|7 >= len(data) {
		return false
	}
	top := word(data, start/8) >> 40
	return top == 0x55 || top == 0x56 || top >= 0x70 && top <= 0x7f
}

// isSystemText recognises the paths and locale names that the loader and libc leave in every process.
func isSystemText(run []byte) bool {
	return inSystem(string(run[:min(len(run), 8)])) || bytes.HasPrefix(run, []byte("LC_CTYPE=")) || bytes.HasPrefix(run, []byte("glibc-hwcaps"))
}

// textLength returns the length of the printable UTF-8 at the start of data.
func textLength(data []byte) (n int) {
	for n < len(data) {
		r, size := utf8.DecodeRune(data[n:])
		if r == utf8.RuneError || r == 0x7f || r < ' ' && (r < '\t' || r > '\r') {
			break
		}
		n += size
	}
	return n
}
