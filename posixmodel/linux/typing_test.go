package linux_test

import (
	"testing"

	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestTerminalsAreReadAsOnLinux(t *testing.T) {
	s := load(t, testbuild.File(t, "testdata/typing.c", "-w"))
	for how, want := range map[string]world.Sources{
		"keys": 0, "minimum": 0, "back": 0, "flush": 0, "output": 0, "until-end": world.Clock, "raw-flush": world.Clock,
	} {
		in := input("typing", how)
		in.Stdin = []byte("one\ntwo\r\x03\x04\x7f\nend")
		in.Streams = [3]world.StreamKind{world.Terminal, world.Pipe, world.Terminal}
		p := s.run(in, linux.Options{})
		if p.result.Consulted != want || len(p.result.Stdout) == 0 || len(s.gaps) > 0 {
			t.Errorf("%s consults %q and prints %q, with gaps %q", how, p.result.Consulted.Names(), p.result.Stdout, s.gaps)
		}
		s.confirm(p)
	}
}
