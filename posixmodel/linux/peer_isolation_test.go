package linux_test

import (
	"errors"
	"net"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestAPeerKeepsTheGuestFromTheHost(t *testing.T) {
	s := load(t, testbuild.C(t, `
		#include <arpa/inet.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <unistd.h>
		int main(int argc, char **argv) {
			struct sockaddr_in to = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}};
			for (int i = 0; i < 2; i++) {
				char text[8] = "";
				int fd = socket(AF_INET, SOCK_STREAM, 0);
				connect(fd, (void *)&to, sizeof to) ? printf("%m;") : (read(fd, text, 7), printf("%s;", text));
			}
		}`, "-w"))
	own, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer own.Close()
	in := input("client", strconv.Itoa(own.Addr().(*net.TCPAddr).Port))
	in.Socket = []byte("peer")
	// One supervisor makes all the runs, and none may leave its network to the next.
	for _, in.HasPeer = range []bool{true, false, true} {
		want := map[bool]string{true: "peer;Connection refused;", false: "Network is unreachable;Network is unreachable;"}[in.HasPeer]
		if got := string(s.native(in).Stdout); got != want {
			t.Errorf("it printed %q, not %q", got, want)
		}
	}
	if err := own.SetDeadline(time.Now().Add(10 * time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	if _, err := own.Accept(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the host's listener was called: %v", err)
	}
}

func TestAPeerLeavesTheGuestNoOtherFamily(t *testing.T) {
	s := load(t, testbuild.C(t, `
		#include <errno.h>
		#include <sys/socket.h>
		int isRefused(int family, int kind) { return socket(family, kind, 0) < 0 && errno == EAFNOSUPPORT; }
		int main(void) { return isRefused(AF_VSOCK, SOCK_STREAM) + isRefused(AF_PACKET, SOCK_RAW) + isRefused(AF_NETLINK, SOCK_RAW); }`))
	in := input("families")
	in.HasPeer = true
	if got := s.native(in).Outcome; got.Status != 3 {
		t.Errorf("it counted the refusals, and ended with %v", got)
	}
}
