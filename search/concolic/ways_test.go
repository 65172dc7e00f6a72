package concolic

import (
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestTheInputIsFollowedHoweverItIsRead(t *testing.T) {
	path := testbuild.File(t, "testdata/ways.c", "-O1", "-w")
	const ways = "private shared writable moved opened pread readv dup device sendfile splice range spool child cat forked"
	for way := range strings.FieldsSeq(ways) {
		t.Run(way, func(t *testing.T) {
			r := newTrial(t, path, way, "input", Options{})
			r.offer("seed", []byte("aaaaaaaabbbbbbbb"))
			r.run(t)
			if !slices.ContainsFunc(r.kept, func(data []byte) bool { return strings.HasPrefix(string(data), "MAGICTAG") }) {
				t.Errorf("kept %q", r.kept)
			}
		})
	}
}
