package linux_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestWhatARunLeavesIsBoundedAsInTheSandbox(t *testing.T) {
	s := load(t, testbuild.C(t, `
		#include <fcntl.h>
		#include <stdio.h>
		#include <sys/stat.h>
		#include <unistd.h>
		int main(int argc, char **argv) {
			char name[] = "0";
			switch (argv[1][0]) {
			case 'l': return pwrite(creat("large", 0600), "x", 1, 5 << 20) != 1;
			case 's': for (; *name < '5'; ++*name) ftruncate(creat(name, 0600), 64 << 20); return 0;
			case 'd': for (int i = 0; i < 2050; i++) mkdir("d", 0700), chdir("d"); return 0;
			}
		}`, "-w"))

	large := s.run(input("leave", "large"), linux.Options{})
	want := fmt.Sprintf("%d bytes with the SHA-256 %x", 5<<20+1, sha256.Sum256(append(make([]byte, 5<<20), 'x')))
	if f := large.result.Files[1]; f.Path != "large" || !strings.Contains(string(f.Data), want) {
		t.Errorf("%s holds %.200q, want %q", f.Path, f.Data, want)
	}
	s.confirm(large)

	in := input("leave", "large")
	in.Files[0].Data = make([]byte, 6<<20)
	beside := s.run(in, linux.Options{})
	if files := beside.result.Files; len(files[0].Data) != 6<<20 || len(files[1].Data) != 5<<20+1 {
		t.Errorf("beside a larger input, %d and %d bytes are kept", len(files[0].Data), len(files[1].Data))
	}
	s.confirm(beside)

	for _, how := range []string{"sparse", "deep"} {
		p := s.run(input("leave", how), linux.Options{})
		if p.result.Outcome.Kind != world.TimedOut || s.native(p.input).Outcome.Kind != world.TimedOut {
			t.Errorf("%s: ended with %v, and natively with %v", how, p.result.Outcome, s.native(p.input).Outcome)
		}
	}
}

func TestNamedSharedMemoryActsAsOnLinux(t *testing.T) {
	s := load(t, testbuild.C(t, `
		#include <fcntl.h>
		#include <semaphore.h>
		#include <stdio.h>
		#include <sys/mman.h>
		#include <unistd.h>
		int main(void) {
			int fd = shm_open("/memory", O_RDWR | O_CREAT, 0600);
			ftruncate(fd, 4096);
			int *shared = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
			sem_t *ready = sem_open("/ready", O_CREAT, 0600, 0);
			if (!fork()) return *shared = 7, sem_post(ready);
			sem_wait(ready);
			printf("%d %d\n", *shared, shm_unlink("/memory"));
		}`, "-w", "-pthread", "-lrt"))
	p := s.run(input("share"), linux.Options{})
	if string(p.result.Stdout) != "7 0\n" {
		t.Errorf("printed %q", p.result.Stdout)
	}
	s.confirm(p)
}
