package coredump

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	minTextLength = 3
	maxTextLength = 64 << 10
	maxRuns       = 512
	maxTexts      = 16
)

// A run is a stretch of text in memory.
type run struct {
	text   []byte
	weight int
}

// texts returns the runs of text in the process's data that are likeliest to be input that was read
// without stdio, or whose stream is closed. Parts of the known texts and of the modules' files are left out.
func (p *Process) texts(known [][]byte) [][]byte {
	var runs []run
	keepBest := func() {
		slices.SortFunc(runs, func(x, y run) int { return cmp.Or(cmp.Compare(y.weight, x.weight), bytes.Compare(x.text, y.text)) })
		runs = slices.CompactFunc(runs, func(x, y run) bool { return bytes.Equal(x.text, y.text) })
		runs = runs[:min(len(runs), maxRuns)]
	}
	p.dump.memory.eachWritable(0, func(addr uint64, data []byte, _ int) {
		for i := 0; i < len(data); i++ {
			if data[i] == 0 {
				continue
			}
			n := textLength(data[i:])
			if n >= minTextLength {
				if r := p.weigh(addr, data, i, i+n); r.weight > 0 {
					runs = append(runs, r)
				}
			}
			if i += n; len(runs) > 2*maxRuns {
				keepBest()
			}
		}
	})
	keepBest()
	var texts [][]byte
	for _, r := range runs {
		if len(texts) < maxTexts && !p.isKnown(r.text, known) {
			texts, known = append(texts, r.text), append(known, r.text)
		}
	}
	return texts
}

// weigh judges the text at data[start:end] by its length, and by whether it starts and ends as a buffer of input would.
func (p *Process) weigh(addr uint64, data []byte, start, end int) run {
	memory := &p.dump.memory
	if last := (end - 1) / 8; 8*last+8 <= len(data) {
		if intact := memory.addressBytes(word(data, last)); intact > 1 && (data[end-1] != '\n' || intact == addressSize) {
			end = min(end, 8*last+addressSize-intact)
		}
	}
	isAligned, isEnded := start%16 == 0, end == len(data) || data[end] == 0
	isStale := p.isStale(addr + uint64(start))
	if length := end - start; length < minTextLength || !isAligned && length < 8 || isStale && length < 16 && data[end-1] != '\n' {
		return run{}
	}
	r := run{text: bytes.Clone(data[start:min(end, start+maxTextLength)])}
	r.weight = min(len(r.text), 64)
	if lost := freeListBytes(memory, data[:start]); lost > 0 {
		r.text = append(bytes.Repeat(r.text[:1], lost), r.text...) // so that the rest is where it was in the input
		r.weight *= 2
	}
	for _, isGood := range []bool{isAligned, isEnded, data[end-1] == '\n', !isStale} {
		if isGood {
			r.weight *= 4
		}
	}
	return r
}

// freeListBytes returns how much of a stdio buffer glibc's free has overwritten, if that is how before ends.
func freeListBytes(m *memory, before []byte) int {
	const lost, bufferChunk = 32, 0x1010
	n := len(before) / 8
	if len(before)%16 != 0 || n < 5 || word(before, n-5) < bufferChunk || word(before, n-5) > maxBufferSize ||
		m.segmentAt(word(before, n-4)) == nil || m.segmentAt(word(before, n-3)) == nil {
		return 0
	}
	return lost
}

// isStale reports whether addr is in a library's own data, or in the stack's unused part.
func (p *Process) isStale(addr uint64) bool {
	sp := p.dump.stackPointer()
	if s := p.dump.memory.segmentAt(sp); s != nil && s.addr <= addr && addr < sp {
		return true
	}
	return slices.ContainsFunc(p.modules, func(m module) bool { return !m.isProgram && m.addr <= addr && addr < m.end })
}

func (p *Process) isKnown(text []byte, known [][]byte) bool {
	if isLoaderText(string(text)) {
		return true
	}
	if slices.ContainsFunc(known, func(k []byte) bool { return bytes.Contains(k, text) }) {
		return true
	}
	// A copy of a constant has often lost an end to other data, or gained a newline.
	if len(text) >= 20 {
		text = text[4 : len(text)-4]
	}
	if len(bytes.Trim(text, string(text[:1]))) == 0 { // any file has a row of one byte
		return false
	}
	return slices.ContainsFunc(p.modules, func(m module) bool { return bytes.Contains(m.file.Data, text) || bytes.Contains([]byte(m.path), text) })
}

// isLoaderText recognises the paths that the dynamic loader leaves in every process.
func isLoaderText(text string) bool {
	return inSystem(text) || strings.HasSuffix(text, "/lib/") || strings.HasPrefix(text, "glibc-hwcaps/") || strings.Trim(text, "/") == "" ||
		strings.HasSuffix(text, "x86_64")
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
