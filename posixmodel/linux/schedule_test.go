package linux_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestProgramsThatStartOthersActAsOnLinux(t *testing.T) {
	for name, script := range map[string]string{
		"sh":      `sort | uniq -c | sed s/p/P/; yes | head -n2; trap 'echo caught' USR1; kill -USR1 $$; (exit 3) & wait $!`,
		"bash":    `cat <(echo a) - <<< b; read -t 0.01 < <(sleep 0.1); echo $?; seq 30000 | tail -n1`,
		"timeout": `timeout 0.05 sleep 9; echo $?; timeout -s KILL 0.05 sh -c 'while :; do :; done'`,
		"nice":    `nice -n 3 nice; nohup env -i A=b env`,
		"busybox": `busybox cat data | busybox sort | busybox awk -F: '{ print $2 }'`,
		"python3": `python3 -Sc 'import _thread, os; l = _thread.allocate_lock(); l.acquire()
_thread.start_new_thread(lambda: (print(os.system("exit 2")), l.release()), ()); l.acquire()'`,
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat("/usr/bin/" + name); err != nil {
				t.Skip(err)
			}
			shell := "sh"
			if name == "bash" {
				shell = name
			}
			s := load(t, "/usr/bin/"+shell)
			s.confirm(s.run(input(shell, "-c", script), linux.Options{EagerBinding: true}))
		})
	}
}

func TestEndlessWaitsAndForksEndThePath(t *testing.T) {
	s := load(t, testbuild.C(t, `
		#include <signal.h>
		#include <time.h>
		#include <unistd.h>
		int main(int argc, char **argv) {
			int ends[2];
			timer_t timer;
			switch (argv[1][0]) {
			case 'f': for (;;) fork();
			case 'p': pipe(ends); fork(); return read(ends[0], ends, 1);
			case 's': return raise(SIGSTOP);
			case 't':
				timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGTSTP}, &timer);
				timer_settime(timer, 0, &(struct itimerspec){{0, 1}, {0, 1}}, 0);
				return pause();
			}
		}`, "-w"))
	for how, want := range map[string]string{"fork": "too many processes", "pipe": "waits for ever", "stop": "waits for ever", "timer": "waits for ever, it seems"} {
		if end := s.run(input("endless", how), linux.Options{}).state.End(); end.Kind != machine.Exhausted || end.Reason != want {
			t.Errorf("%s ended as %+v, want %q", how, end, want)
		}
	}
}

// The search cuts a path into slices as it likes, and a saved state is rebuilt in others.
func TestTheScheduleDoesNotDependOnSlices(t *testing.T) {
	s := load(t, testbuild.C(t, `
		#include <pthread.h>
		#include <stdio.h>
		static volatile unsigned long hash;
		static void *race(void *salt) {
			for (int i = 0; i < 100000; i++) hash = i % 3 ? hash * 31 + (long)salt : hash ^ i;
			return 0;
		}
		int main(void) {
			pthread_t other;
			pthread_create(&other, 0, race, &other);
			race(0);
			printf("%lx ", hash);
			pthread_join(other, 0);
			printf("%lx\n", hash);
		}`, "-pthread"))
	var first world.Result
	for i, budget := range []uint64{1 << 30, 1 << 30, 977, 13} {
		state := s.start(syminput.Concrete(input("race")), linux.Options{})
		for s.m.Run(state, budget) != machine.Ended {
			state = state.Clone()
		}
		result := state.OS().(*linux.Kernel).Result(state.End(), s.m.Evaluator(), state.Witness())
		if i == 0 {
			first = result
		}
		if got := string(result.Stdout); got != string(first.Stdout) || len(strings.Fields(got)) != 2 {
			t.Errorf("slices of %d print %q, and one slice %q", budget, got, first.Stdout)
		}
	}
}

func TestAnIdleCallerHoldsUpNoTimer(t *testing.T) {
	s := load(t, testbuild.C(t, `
		#include <errno.h>
		#include <signal.h>
		#include <unistd.h>
		static void wake(int signal) {}
		int main(void) {
			char byte;
			sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake}, 0);
			ualarm(2000, 0);
			return read(0, &byte, 1) < 0 ? errno : 0;
		}`))
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	p := s.run(input("idle"), linux.Options{Console: &linux.Console{Stdin: reader}})
	if p.result.Outcome.Status != int(syscall.EINTR) {
		t.Errorf("ended with %v, want the status EINTR", p.result.Outcome)
	}
}
