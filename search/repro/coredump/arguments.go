package coredump

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// maxArgumentSpace is Linux's limit on the strings and pointers of a new process.
const maxArgumentSpace = 6 << 20

// arguments returns the command line and the environment as exec laid them out. It goes by the
// strings, since getopt permutes the pointers and unsetenv drops them.
func (d *Dump) arguments() (argv, env []string) {
	end := d.auxv[atExecFn] // the strings end where the program's path starts
	s := d.memory.segmentAt(end)
	if s == nil {
		return strings.Fields(d.command), nil
	}
	base := max(s.addr, (end-min(end, maxArgumentSpace))&^7)
	stack := d.memory.bytes(base, end-base)
	platform := d.auxv[atPlatform] - base
	if uint64(len(stack)) < end-base || platform >= uint64(len(stack)) {
		return strings.Fields(d.command), nil
	}
	argc, pointers := findVectors(stack[:platform], d.auxv)
	if argc == 0 {
		return strings.Fields(d.command), nil
	}
	// Below the strings lie padding and the platform's name.
	_, area, _ := bytes.Cut(stack[platform:], []byte{0})
	area = bytes.TrimLeft(area, "\x00")
	if isLoader(cString(area)) { // run as a command, it takes its own words out of argv
		if skip := pointers[0] - (end - uint64(len(area))); skip < uint64(len(area)) {
			area = area[skip:]
		}
	}
	words := splitStrings(area, end-uint64(len(area)), pointers, argc)
	argc = min(argc, len(words))
	return words[:argc:argc], slices.DeleteFunc(words[argc:], func(entry string) bool { return !isVariable(entry) })
}

// findVectors returns argc, and the slots of argv and envp less their two terminators.
// They lie just below the stack's copy of the auxiliary vector.
func findVectors(stack []byte, auxv map[uint64]uint64) (argc int, pointers []uint64) {
	pair := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, atRandom), auxv[atRandom])
	end := bytes.LastIndex(stack, pair) / 8
	for end >= 2 && isAuxKey(word(stack, end-2), auxv) {
		end -= 2
	}
	for i := end - 3; i >= 0; i-- {
		if n := word(stack, i); n != 0 && n <= uint64(end-3-i) {
			for slot := i + 1; slot < end-1; slot++ {
				if slot != i+1+int(n) {
					pointers = append(pointers, word(stack, slot))
				}
			}
			return int(n), pointers
		}
	}
	return 0, nil
}

func isAuxKey(key uint64, auxv map[uint64]uint64) bool {
	_, known := auxv[key]
	return known && key != 0
}

// splitStrings cuts the area at addr into as many strings as there are pointers. Programs write zeros into their
// arguments, as strtok does, so a piece that nothing points at is joined to the one before it.
func splitStrings(area []byte, addr uint64, pointers []uint64, argc int) []string {
	pieces := strings.Split(strings.TrimSuffix(string(area), "\x00"), "\x00")
	slices.Sort(pointers)
	excess := len(pieces) - len(pointers)
	var words [][]byte
	for _, piece := range pieces {
		end := addr + uint64(len(piece))
		i, _ := slices.BinarySearch(pointers, addr)
		pointedAt := i < len(pointers) && pointers[i] <= end
		addr = end + 1
		// A variable that was unset or set anew has lost its pointer too.
		if excess <= 0 || pointedAt || len(words) == 0 || len(words) >= argc && isVariable(piece) {
			words = append(words, []byte(piece))
			continue
		}
		excess--
		last := &words[len(words)-1]
		*last = append(append(*last, lostSeparator(*last, len(words) > argc)), piece...)
	}
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = string(w)
	}
	return texts
}

// lostSeparator guesses the byte that followed start.
func lostSeparator(start []byte, inEnv bool) byte {
	const longestName = 256
	switch {
	case (inEnv || bytes.HasPrefix(start, []byte("--"))) && len(start) <= longestName && !bytes.Contains(start, []byte("=")):
		return '='
	case inEnv:
		return ':'
	}
	return ','
}

func isVariable(entry string) bool { return strings.Index(entry, "=") > 0 }
