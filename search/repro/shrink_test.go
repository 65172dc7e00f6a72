package repro

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
)

func TestCuttingLeavesExactlyTheItemsThatAreNeeded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		items := random.Perm(random.IntN(40))
		needed := slices.DeleteFunc(slices.Clone(items), func(int) bool { return random.IntN(4) > 0 })
		left := items
		cut(items, 1, func(rest []int) bool {
			if slices.ContainsFunc(needed, func(item int) bool { return !slices.Contains(rest, item) }) {
				return false
			}
			left = rest
			return true
		})
		if !slices.Equal(left, needed) {
			t.Fatalf("%v was cut to %v, want %v", items, left, needed)
		}
	}
}

func TestShrinkingBlanksWhatIsNeededOnlyForItsLength(t *testing.T) {
	large := world.Input{
		Argv: []string{"p", "-v", "-xq"}, Env: []string{"HOME=/home/me", "KEY=hunter2", "LD_PRELOAD=/lib/x.so"},
		Stdin: []byte("secret!more"), Files: []world.File{regular("unused", []byte("text"))}, Streams: world.DefaultStreams(),
	}
	k := newShrinker(large, 'a', func(in world.Input) bool {
		hasKey := slices.ContainsFunc(in.Env, func(entry string) bool { return strings.HasPrefix(entry, "KEY=") && len(entry) >= 7 })
		return hasKey && bytes.IndexByte(in.Stdin, '!') >= 4 && strings.Contains(strings.Join(in.Argv, " "), " -x")
	})
	k.shrink()
	want := world.Input{Argv: []string{"p", "-x"}, Env: []string{"LD_PRELOAD=/lib/x.so", "KEY=aaa"}, Stdin: []byte("aaaa!"), Streams: world.DefaultStreams()}
	if !reflect.DeepEqual(k.in, want) {
		t.Errorf("got %+v, want %+v", k.in, want)
	}
}
