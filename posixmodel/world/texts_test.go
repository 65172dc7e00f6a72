package world

import (
	"slices"
	"syscall"
	"testing"
)

func TestSettingATextChangesItAloneAndNoCopy(t *testing.T) {
	fresh := func() Input {
		return Input{Argv: []string{"p", "a"}, Stdin: []byte("b"), HasPeer: true, Socket: []byte("c"), Files: []File{
			{Path: "f", Mode: syscall.S_IFREG, Data: []byte("d")}, {Path: "link", Mode: syscall.S_IFLNK, Data: []byte("f")},
		}}
	}
	in := fresh()
	var names []string
	for i, text := range in.Texts() {
		names = append(names, text.Name)
		other := in
		text.Set(&other, []byte("new"))
		for j, after := range other.Texts() {
			if isNew := string(after.Data) == "new"; isNew != (i == j) {
				t.Errorf("after %s is set, %s is %q", text.Name, after.Name, after.Data)
			}
		}
		if other.IsSame(in) || !in.IsSame(fresh()) {
			t.Errorf("setting %s turns %+v into %+v", text.Name, in, other)
		}
	}
	if want := []string{"argument 1", "stdin", "socket", "file f"}; !slices.Equal(names, want) {
		t.Errorf("the texts are %q, want %q", names, want)
	}
}
