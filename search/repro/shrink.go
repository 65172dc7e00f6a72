package repro

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/posixmodel/world"
)

// A shrinker removes from an input, and blanks, whatever a property does not need.
type shrinker struct {
	in     world.Input
	holds  func(world.Input) bool
	filler byte
	typed  []string // arguments that must stay as they are
	// refused saves many runs, since cuts in a uniform text give the same input.
	refused map[[sha256.Size]byte]bool
}

func newShrinker(in world.Input, filler byte, holds func(world.Input) bool) *shrinker {
	return &shrinker{in: in, holds: holds, filler: filler, refused: map[[sha256.Size]byte]bool{}}
}

// adopt keeps a changed copy of the input, if the property holds of it.
func (k *shrinker) adopt(change func(in *world.Input)) bool {
	in := k.in
	in.Argv, in.Env, in.Files = slices.Clone(in.Argv), slices.Clone(in.Env), slices.Clone(in.Files)
	change(&in)
	if !isSubsequence(k.typed, in.Argv[1:]) {
		return false
	}
	key := fingerprint(in)
	if k.refused[key] || !k.holds(in) {
		k.refused[key] = true
		return false
	}
	k.in = in
	return true
}

func isSubsequence(part, whole []string) bool {
	for _, word := range whole {
		if len(part) > 0 && part[0] == word {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func fingerprint(in world.Input) [sha256.Size]byte {
	text := fmt.Appendf(nil, "%q %q %v %v %x", in.Argv, in.Env, in.Streams, in.Failures, in.Stdin)
	for _, f := range in.Files {
		text = fmt.Appendf(text, " %q %o %x", f.Path, f.Mode, f.Data)
	}
	if in.HasPeer {
		text = fmt.Appendf(text, " peer %x", in.Socket)
	}
	return sha256.Sum256(text)
}

// anonymise drops the needless variables and renames the program. As a rule that takes one run, which may be slow.
func (k *shrinker) anonymise(program string) {
	if !k.adopt(func(in *world.Input) { in.Argv[0], in.Env = program, loaderSettings(in.Env) }) {
		k.dropVariables()
		k.rename(program)
	}
}

func loaderSettings(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return !isLoaderSetting(entry) })
}

func (k *shrinker) dropVariables() {
	fixed := loaderSettings(k.in.Env)
	cut(slices.DeleteFunc(slices.Clone(k.in.Env), isLoaderSetting), 1, func(env []string) bool {
		return k.adopt(func(in *world.Input) { in.Env = slices.Concat(fixed, env) })
	})
}

// rename gives the program its own path as argv[0], or failing that the last part of the name that it had.
func (k *shrinker) rename(program string) {
	for _, name := range []string{program, path.Base(k.in.Argv[0])} {
		if name == k.in.Argv[0] || k.adopt(func(in *world.Input) { in.Argv[0] = name }) {
			return
		}
	}
}

func (k *shrinker) shrink() {
	const coarseRuns = 32
	// Large cuts and blanking come first: they hide the most, should the time run out.
	k.dropParts()
	k.eachText(func(text []byte, adopt func([]byte) bool) { cut(text, max(1, len(text)/coarseRuns), adopt) })
	k.eachText(k.blank)
	// One cut may allow another: a file can go once no argument names it.
	for before := (Size{Bytes: -1}); SizeOf(k.in) != before; {
		before = SizeOf(k.in)
		k.dropParts()
		k.eachText(func(text []byte, adopt func([]byte) bool) { cut(text, grain(text), adopt) })
		k.dropVariables()
	}
	k.eachText(k.blank)
}

func (k *shrinker) dropParts() {
	cut(k.in.Failures, 1, func(failures []world.Failure) bool {
		return k.adopt(func(in *world.Input) { in.Failures = failures })
	})
	if k.in.Streams != world.DefaultStreams() {
		k.adopt(func(in *world.Input) { in.Streams = world.DefaultStreams() })
	}
	cut(k.in.Argv[1:], 1, func(arguments []string) bool {
		return k.adopt(func(in *world.Input) { in.Argv = append(in.Argv[:1], arguments...) })
	})
	cut(k.in.Files, 1, func(files []world.File) bool {
		tree, err := world.Tree(files)
		return err == nil && len(tree) == len(files) && k.adopt(func(in *world.Input) { in.Files = files })
	})
	for i, f := range k.in.Files {
		usual := map[uint32]uint32{syscall.S_IFREG: 0o644, syscall.S_IFIFO: 0o644, syscall.S_IFDIR: 0o755}[f.Type()]
		if usual != 0 && f.Permissions() != usual {
			k.adopt(func(in *world.Input) { in.Files[i].Mode = f.Type() | usual })
		}
	}
}

// eachText visits the input's strings, each with the means to try another in its place.
func (k *shrinker) eachText(visit func(text []byte, adopt func([]byte) bool)) {
	each := func(text []byte, set func(in *world.Input, text []byte)) {
		visit(text, func(text []byte) bool { return k.adopt(func(in *world.Input) { set(in, text) }) })
	}
	for i, entry := range k.in.Env {
		if name, value, ok := strings.Cut(entry, "="); ok && !isLoaderSetting(entry) && !isLocaleSetting(entry) {
			each([]byte(value), func(in *world.Input, text []byte) { in.Env[i] = name + "=" + string(text) })
		}
	}
	texts := k.in.Texts()
	for _, text := range slices.Concat(texts[len(k.in.Argv)-1:], texts[:len(k.in.Argv)-1]) { // data hides more than arguments do
		each(text.Data, text.Set)
	}
}

// grain is the shortest run of bytes worth a try. An input that has to be long, as for a
// stack overflow, runs slowly, and is better not taken to the very edge.
func grain(text []byte) int {
	const longestExact, mostRuns = 1024, 64
	if len(text) <= longestExact {
		return 1
	}
	return len(text) / mostRuns
}

// cut removes runs of items that halve in length, wherever adopt agrees.
func cut[T any](items []T, shortest int, adopt func([]T) bool) {
	for run := len(items); run >= shortest && len(items) > 0; run = half(run) {
		for start := 0; start < len(items); {
			if rest := slices.Concat(items[:start], items[min(start+run, len(items)):]); adopt(rest) {
				items = rest
			} else {
				start += run
			}
		}
	}
}

// half rounds up, but goes from one to zero.
func half(n int) int { return min(n-1, (n+1)/2) }

// blank overwrites the bytes that are needed only for their number.
func (k *shrinker) blank(text []byte, adopt func([]byte) bool) {
	for run := len(text); run >= grain(text); run = half(run) {
		for start := 0; start < len(text); start += run {
			end := min(start+run, len(text))
			blanked := slices.Concat(text[:start], bytes.Repeat([]byte{k.filler}, end-start), text[end:])
			if !bytes.Equal(blanked, text) && adopt(blanked) {
				text = blanked
			}
		}
	}
}

// Shrink returns a smaller input of which a property holds too. It keeps the typed arguments, and blanks bytes with filler.
func Shrink(in world.Input, typed []string, filler byte, holds func(world.Input) bool) world.Input {
	k := newShrinker(in, filler, holds)
	k.typed = typed
	k.shrink()
	return k.in
}
