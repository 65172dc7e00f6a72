package linux_test

import (
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestThePeerActsAsOnLinux(t *testing.T) {
	s := load(t, testbuild.File(t, "testdata/peer.c", "-w", "-pthread"))
	for _, way := range []string{
		"4 stream accept", "0 stream poll", "other stream select", "6 stream epoll", ": stream accept", "4 stream fork", "4 stream thread",
		"unix stream epoll", "abstract stream fork", "unix packet accept",
		"4 datagram receive", "0 datagram epoll", "6 datagram poll", "unix datagram select", "abstract datagram receive",
		"padded stream accept", "padded datagram poll", "padded stream client", "@ stream accept", "taken stream accept", "taken datagram receive",
		"4 stream busy", "4 datagram busy", "4 stream zzz",
		"getaddrinfo stream accept", "getaddrinfo datagram poll",
		"4 stream client", "4 stream nonblocking", "other stream client", "6 stream client", "unix stream client", "abstract packet client",
		"4 datagram client", "other datagram client", "6 datagram client", "unix datagram client",
	} {
		t.Run(way, func(t *testing.T) {
			in := input(strings.Fields("peer " + way)...)
			in.HasPeer, in.Socket = true, []byte("a request")
			model, native := s.run(in, linux.Options{}).result, s.native(in)
			model.Consulted = 0 // every byte must agree
			if differences := world.Differences(model, native); len(differences) > 0 {
				t.Errorf("natively, %s\nthe model printed:\n%s", strings.Join(differences, "\n"), model.Stdout)
			}
			isClient := strings.HasSuffix(way, "client") || strings.HasSuffix(way, "nonblocking")
			if len(native.Sent) == 0 || (native.Outcome.Kind == world.Idle) == isClient {
				t.Errorf("it sent %q, and ended with %v", native.Sent, native.Outcome)
			}
		})
	}
}
