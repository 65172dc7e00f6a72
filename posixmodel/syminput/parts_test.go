package syminput

import (
	"math/rand/v2"
	"reflect"
	"syscall"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
)

func stated() world.Input {
	return world.Input{
		Argv: []string{"tool", "-n"}, Env: append(world.DefaultEnv(), "MINE=1"), Streams: world.DefaultStreams(),
		Files: []world.File{{Path: "given", Mode: syscall.S_IFREG | 0o644, Data: []byte("x")}},
	}
}

func TestAnInputSurvivesPacking(t *testing.T) {
	want := stated()
	want.Argv, want.Stdin, want.Streams[1] = append(want.Argv, "", "d/f"), []byte("a\x00b"), world.Terminal
	want.Env[0], want.Failures = "LC_ALL=C.UTF-8", []world.Failure{{Call: "write", Index: 3, Errno: syscall.ENOSPC}}
	want.Files = append([]world.File{{Path: "d", Mode: syscall.S_IFDIR | 0o700, Data: []byte{}}, {Path: "d/f", Mode: syscall.S_IFLNK | 0o777, Data: []byte("..")}}, want.Files...)
	if got, ok := Unpack(PartsOf(want, stated()).Pack()).Over(stated()); !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, ok, want)
	}
}

func TestPartsLeaveWhatWasStated(t *testing.T) {
	for name, p := range map[string]Part{
		"a stated variable":   {Kind: Variable, Name: "MINE"},
		"a stated file":       {Kind: FilePart, Name: "given", Number: syscall.S_IFREG},
		"a file outside":      {Kind: FilePart, Name: "../up", Number: syscall.S_IFREG},
		"a file below a file": {Kind: FilePart, Name: "given/below", Number: syscall.S_IFREG},
		"an empty link":       {Kind: FilePart, Name: "link", Number: syscall.S_IFLNK},
		"an unknown call":     {Kind: FailingCall, Name: "exit"},
	} {
		if _, ok := (Parts{p}).Over(stated()); ok {
			t.Errorf("%s is allowed", name)
		}
	}
}

func TestAChangeToATextChangesNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	parts := Unpack(Parts{{Kind: Argument, Data: []byte("ab")}, {Kind: Stdin, Data: []byte("text")}, {Kind: Variable, Name: "V"}}.Pack())
	for range 200 {
		packed, i := parts.Pack(), random.IntN(len(parts))
		packed[parts[i].Offset+random.IntN(parts[i].Room)] = byte(random.IntN(3))
		got := Unpack(packed)
		if got[i].Data = parts[i].Data; !reflect.DeepEqual(got, parts) {
			t.Fatalf("got %+v, want %+v", got, parts)
		}
		if cut := Unpack(packed[:random.IntN(len(packed))]); len(cut) >= len(parts) {
			t.Fatalf("a cut input has %d parts", len(cut))
		}
	}
}
