package sandbox

import (
	"bytes"
	"fmt"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func inBothModes(t *testing.T, program string, test func(*testing.T, rig)) {
	t.Run("isolated", func(t *testing.T) { test(t, newRig(t, New, program)) })
	t.Run("unsafe", func(t *testing.T) { test(t, newRig(t, NewUnsafe, program)) })
}

func TestTheGuestLivesInTheDescribedWorld(t *testing.T) {
	inherited := must(syscall.Dup(1))(t)
	defer syscall.Close(inherited)
	signal.Ignore(syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)

	r := newRig(t, New, probe(t))
	r.expect(fmt.Sprintf("%d %d %d %d %o %s %s %d %d %d %d %d fd0 fd1 fd2",
		world.UID, world.GID, world.PID, world.ParentPID, world.Umask, world.Hostname, world.WorkDir,
		world.MaxStack, world.MaxOpenFiles, world.MaxProcesses, world.MaxFileSize, world.MaxAddresses), "identity")
	r.expect(string(r.run(Options{}, "addresses").Stdout), "addresses")

	sh := newRig(t, New, "sh")
	sh.expect("fd full null random shm stderr stdin stdout urandom zero", "-c", "echo $(ls /dev)")
	sh.expect(fmt.Sprint(world.FileTime().Unix(), " 755"), "-c", "stat -c '%Y %a' .")
	groups := []string{strconv.Itoa(world.GID)}
	if slices.Contains(world.Groups(), world.OverflowID) {
		groups = append(groups, strconv.Itoa(world.OverflowID))
	}
	sh.expect(strings.Join(groups, " "), "-c", "id -G")
	for range 2 {
		sh.expect("", "-c", "ls -A /tmp; ls -A; touch /tmp/left left")
	}
	if got := sh.run(Options{}, "-c", "kill -HUP $$").Outcome; got.Signal != "SIGHUP" {
		t.Errorf("an ignored signal was inherited: %v", got)
	}
	if sh.run(Options{}, "-c", "test -e /proc/self").Outcome.Status == 0 {
		sh.expect("1", "-c", `grep -E '^(Cap|NoNew)' /proc/self/status | cut -f2 | tr -d '0\n'`)
	}
}

func TestOutcomes(t *testing.T) {
	inBothModes(t, probe(t), func(t *testing.T, r rig) {
		brief := Options{Timeout: 50 * time.Millisecond}
		for _, c := range []struct {
			args, want string
			opts       Options
		}{
			{"exit 42", "exit status 42", Options{}}, {"abort", "signal SIGABRT", Options{}}, {"trap", "signal SIGTRAP", Options{}},
			{"spin", "a time-out", brief}, {"stop", "a time-out", brief}, {"exit 0", "exit status 0", Options{}},
		} {
			if got := r.run(c.opts, strings.Fields(c.args)...).Outcome.String(); got != c.want {
				t.Errorf("%s: got %s, want %s", c.args, got, c.want)
			}
		}
		if _, err := r.Run(t.Context(), input("exit", strings.Repeat("1", 1<<20)), Options{}); err == nil || !strings.Contains(err.Error(), "too long") {
			t.Errorf("a huge argument: %v", err)
		}
	})
}

func TestStreamsOfEveryKindCarryEveryByte(t *testing.T) {
	var all []byte
	for i := range 100_000 {
		all = append(all, byte(i))
	}
	inBothModes(t, probe(t), func(t *testing.T, r rig) {
		for _, kind := range []world.StreamKind{world.RegularFile, world.Pipe, world.Terminal} {
			in := input("streams")
			in.Streams = [3]world.StreamKind{kind, kind, kind}
			for _, in.Stdin = range [][]byte{nil, all[:300], all, bytes.Repeat([]byte("x"), 8000)} {
				got := must(r.Run(t.Context(), in, Options{}))(t)
				want := world.Result{Outcome: world.Outcome{Kind: world.Exited}, Stdout: in.Stdin, Stderr: bytes.Repeat([]byte(kind+" "), 3)}
				if differences := world.Differences(want, got); differences != nil {
					t.Errorf("%d bytes through a %s: %q", len(in.Stdin), kind, differences)
				}
			}
			in.Argv = input("babble").Argv
			if got := must(r.Run(t.Context(), in, Options{MaxOutput: 1000}))(t); got.Outcome.Kind != world.TimedOut || len(got.Stdout) != 1000 {
				t.Errorf("endless output to a %s: %v after %d bytes", kind, got.Outcome, len(got.Stdout))
			}
		}
	})
}

func TestFilesGoInAndComeBack(t *testing.T) {
	kept := []world.File{
		{Path: "closed", Mode: syscall.S_IFDIR},
		{Path: "closed/\xff", Mode: syscall.S_IFREG, Data: []byte("\x00")},
		{Path: "fifo", Mode: syscall.S_IFIFO | 0o666},
		{Path: "link", Mode: syscall.S_IFLNK | 0o777, Data: []byte("/etc")},
	}
	inBothModes(t, "sh", func(t *testing.T, r rig) {
		in := input("-c", "mkdir new; mv old new/file; stat -c %Y new/file; chmod 0 new/file; chmod 400 new .")
		in.Files = append(slices.Clone(kept), world.File{Path: "old", Mode: syscall.S_IFREG | 0o644, Data: []byte("text")})
		want := world.Result{
			Outcome: world.Outcome{Kind: world.Exited}, Stdout: fmt.Appendln(nil, world.FileTime().Unix()),
			Files: append(slices.Clone(kept),
				world.File{Path: "new", Mode: syscall.S_IFDIR | 0o400}, world.File{Path: "new/file", Mode: syscall.S_IFREG, Data: []byte("text")}),
		}
		if differences := world.Differences(want, must(r.Run(t.Context(), in, Options{}))(t)); differences != nil {
			t.Errorf("%q", differences)
		}
	})
}

func TestWatchSeesExactlyWhatTheFirstProcessExecutes(t *testing.T) {
	library := testbuild.C(t, "int late(void) { return 5; } int unused(void) { return 6; }", "-shared", "-fPIC")
	shown := openDir(t)
	check(t, syscall.Rename(library, filepath.Join(shown, "late.so")))
	library = filepath.Join(shown, "late.so")
	for name, flags := range map[string][]string{"PIE": {"-fPIE", "-pie"}, "fixed": {"-no-pie"}} {
		for mode, open := range map[string]func(*world.View) (*Sandbox, error){"isolated": New, "unsafe": NewUnsafe} {
			t.Run(name+" "+mode, func(t *testing.T) {
				r := newRig(t, open, probe(t, flags...), shown)
				at := func(module, function string) world.Location {
					host, _ := r.view.HostPath(module)
					return world.Location{Module: module, Address: must(elffile.Open(host))(t).Lookup(function)[0].Addr}
				}
				program, libc := r.view.Program, r.view.Libraries[len(r.view.Libraries)-1]
				want := world.Result{
					Outcome: world.Outcome{Kind: world.Exited}, Stdout: []byte("7 8 8 5 ok\n"),
					Reached: []world.Location{at(program, "_start"), at(program, "in_thread"), at(program, "in_both"), at(libc, "puts"), at(library, "late")},
				}
				opts := Options{Watch: append([]world.Location{at(program, "in_child"), at(program, "never"), at(library, "unused")}, want.Reached...)}
				if differences := world.Differences(want, r.run(opts, "family", library)); differences != nil {
					t.Errorf("%q", differences)
				}
				if got := r.run(opts, "trap").Outcome; got.Signal != "SIGTRAP" {
					t.Errorf("the guest's own breakpoint: %v", got)
				}
				opts.Timeout = 50 * time.Millisecond
				if got := r.run(opts, "stop").Outcome; got.Kind != world.TimedOut {
					t.Errorf("a stopped guest: %v", got)
				}
			})
		}
	}
}

func TestRunsSideBySideDoNotMix(t *testing.T) {
	r := newRig(t, New, "sh")
	var runs sync.WaitGroup
	for worker := range 4 {
		runs.Go(func() {
			for i := range 10 {
				word := fmt.Sprint(worker, "-", i)
				if got, err := r.Run(t.Context(), input("-c", "echo $0 >>f; cat f", word), Options{}); string(got.Stdout) != word+"\n" {
					t.Errorf("got %q, %v; want %s", got.Stdout, err, word)
				}
			}
		})
	}
	runs.Wait()
	r.Close()
	if _, err := r.Run(t.Context(), input(), Options{}); err == nil {
		t.Error("a closed sandbox ran")
	}
}

func BenchmarkRun(b *testing.B) {
	r := newRig(b, New, "true")
	entry := world.Location{Module: r.view.Program, Address: must(elffile.Open(r.view.Program))(b).Entry}
	for name, opts := range map[string]Options{"plain": {}, "watched": {Watch: []world.Location{entry}}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r.run(opts)
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	view := newRig(b, New, "true").view
	for b.Loop() {
		must(New(view))(b).Close()
	}
}
