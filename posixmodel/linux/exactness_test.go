package linux_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestRareCallsActAsOnLinuxWithNoGap(t *testing.T) {
	for _, name := range []string{"probes", "holes", "locks", "splices", "pages"} {
		t.Run(name, func(t *testing.T) {
			s := load(t, testbuild.File(t, "testdata/"+name+".c", "-w"))
			s.confirm(s.run(input(name), linux.Options{}))
			if i := slices.IndexFunc(s.gaps, func(gap string) bool { return strings.Contains(gap, " use of ") }); i >= 0 {
				t.Errorf("gaps: %q", s.gaps)
			}
		})
	}
}

func TestInexactAnswersAreGaps(t *testing.T) {
	s := load(t, testbuild.File(t, "testdata/inexact.c", "-w"))
	for probe, want := range map[string]string{
		"connect": "a peer that may listen", "connect6": "a peer that may listen", "sendmsg": "a peer that may listen",
		"log": "a peer that may listen", "option": "setsockopt: option", "alias": "mapped twice", "lent": "spliced pages",
		"request": "ioctl: request", "cpuid": "arch_prctl: request", "limit": "does not enforce", "watch": "events other than writes",
		"acl": "access control list", "year": "outside the years", "resolve": "openat2: these flags", "lock": "locked memory",
		"buffer": "socket's buffer", "owner": "an ID that", "free": "may be freed", "affinity": "processor", "libc": "",
		"much": "256 MiB or more",
	} {
		s.gaps = nil
		p := s.run(input("inexact", probe), linux.Options{})
		if got := strings.Join(s.gaps, "; "); !strings.Contains(got, want) || want == "" && (strings.Contains(got, "peer") || strings.Contains(got, " use of ")) {
			t.Errorf("%s has the gaps %q, want %q", probe, got, want)
		}
		if strings.Contains(want, "peer") && probe != "connect6" || want == "" {
			s.confirm(p)
		}
	}
}

// The answers to these vary with the host's processor, or are its own, so only their success is compared.
func TestCallsOnTheHostEndAsOnLinux(t *testing.T) {
	s := program(t, `syscall(SYS_pkey_alloc, 0, 0), syscall(453, 0, 4096, 0); // map_shadow_stack
		long entry[2];
		int vector = open("/proc/self/auxv", O_RDONLY);
		while (read(vector, entry, sizeof entry) == sizeof entry && entry[0] != AT_PAGESZ);
		return entry[1] != 4096 || open("/proc/1/stat", O_RDONLY) < 0 || open("/proc/1/environ", O_RDONLY) >= 0;`)
	p := s.run(input("host"), linux.Options{})
	if s.confirm(p); p.result.Outcome.String() != "exit status 0" {
		t.Errorf("ended with %v", p.result.Outcome)
	}
}

func TestSystemToolsActAsOnLinux(t *testing.T) {
	for _, command := range []string{
		"lsattr data sub", "chattr +d data", "chattr +i data", "fallocate -d data", "fallocate -p -o 2 -l 4 data",
		"logger -s --no-act -t tag text", "logger text", "flock data flock -n data true", "ps -e -o pid,ppid,s", "pgrep -P 0",
	} {
		t.Run(command, func(t *testing.T) {
			argv := strings.Fields(command)
			s := load(t, testbuild.Need(t, argv[0]))
			p := s.run(input(argv...), linux.Options{})
			s.confirm(p)
			if !slices.Equal(strings.Fields(string(p.result.Stdout)), strings.Fields(string(s.native(p.input).Stdout))) {
				t.Errorf("printed %q", p.result.Stdout)
			}
		})
	}
}
