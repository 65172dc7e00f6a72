package guest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// An account is all that shows of a run on the first witness.
type account struct {
	world.Result
	Instructions uint64
	Biases       []uint64
}

func accountOf(p *Program) (a account) {
	m := newMachine(p)
	s := p.Start(m, linux.Options{})
	finish(m, s)
	for _, module := range p.Modules() {
		a.Biases = append(a.Biases, module.Bias)
	}
	a.Result, a.Instructions = p.Result(m, s), s.Instructions()
	return a
}

// loadElsewhere returns a remote copy of a program, having checked that it runs alike. The copy is made after the
// directories in gone have been removed, from the answers that an earlier copy got.
func loadElsewhere(t *testing.T, config Config, use func(*Program), gone ...string) (there *Program) {
	t.Helper()
	config.Input = syminput.Options{Env: world.DefaultEnv()}
	here, err := Load(config)
	if err != nil {
		t.Fatal(err)
	}
	want := accountOf(here)
	portrait, err := here.Portrait()
	if err != nil {
		t.Fatal(err)
	}
	answers := map[world.Question]world.Answer{}
	for _, remote := range []world.Remote{
		func(q world.Question) world.Answer { answers[q] = here.Answer(q); return answers[q] },
		func(q world.Question) world.Answer { return answers[q] },
	} {
		if there, err = LoadRemote(t.Context(), portrait, remote); err != nil {
			t.Fatal(err)
		}
		if got := accountOf(there); !reflect.DeepEqual(got, want) {
			t.Fatalf("elsewhere: %+v\n%s\nhere: %+v\n%s", got.Outcome, got.Stdout, want.Outcome, want.Stdout)
		}
		if use != nil {
			use(there)
		}
		here.Close()
		for _, dir := range gone {
			os.RemoveAll(dir)
		}
	}
	return there
}

func openDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	err := errors.Join(os.Chmod(dir, 0o755), os.MkdirAll(dir+"/open/deep", 0o755), os.WriteFile(dir+"/open/deep/\xff", []byte("shown"), 0o644),
		os.Symlink("open/deep", dir+"/link"), os.WriteFile(dir+"/private", []byte("hidden"), 0), os.Mkdir(dir+"/closed", 0))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestARemoteGuestSeesTheSameFiles(t *testing.T) {
	for want, command := range map[string]string{
		"deep":  "/usr/bin/ls -lRUi --time-style=full-iso DIR /dev",
		"shown": "/usr/bin/cat DIR/link/\xff DIR/private DIR/missing /proc/version /etc/passwd",
		"Linux": "/usr/bin/uname -a",
		"type ": "/usr/bin/stat -f --printf=type\\x20%t DIR",
	} {
		dir := openDir(t)
		words := strings.Fields(strings.ReplaceAll(command, "DIR", dir))
		there := loadElsewhere(t, Config{Program: words[0], Words: words[1:], Mounts: []string{dir}}, nil, dir)
		if got := accountOf(there).Stdout; !strings.Contains(string(got), want) || strings.Contains(string(got), "hidden") {
			t.Errorf("%s printed %s", command, got)
		}
	}
}

func TestARemoteProgramBringsItsSysrootEntryAndDebugFile(t *testing.T) {
	library := testbuild.C(t, "int answer(void) { return 42; }", "-shared", "-fPIC", "-Wl,-soname,libanswer.so")
	program := testbuild.C(t, `#include <stdlib.h>
		int answer(void);
		static int helper(void) { return answer(); }
		int target(const char *data, long size) { exit(helper()); }
		int main(void) { return helper(); }`, "-g", "-rdynamic", library)
	debug := program + ".debug"
	for _, args := range [][]string{{"--only-keep-debug", program, debug}, {"--strip-all", "--add-gnu-debuglink=" + debug, program}} {
		if out, err := exec.Command(testbuild.Need(t, "objcopy"), args...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	exits42 := func(p *Program) {
		if outcome := accountOf(p).Outcome; outcome.Status != 42 {
			t.Errorf("%v", outcome)
		}
	}
	config := Config{Program: program, Sysroot: filepath.Dir(library), Entry: "target"}
	loadElsewhere(t, config, exits42)
	config.Entry = ""
	loadElsewhere(t, config, func(p *Program) {
		if exits42(p); len(p.Main().Debug.Functions("helper")) == 0 {
			t.Error("the debug file is missing")
		}
	}, filepath.Dir(library), filepath.Dir(program))
}

func TestAnswersKeepToWhatTheGuestMaySee(t *testing.T) {
	dir, outside := openDir(t), openDir(t)
	if err := os.Symlink(outside, dir+"/out"); err != nil {
		t.Fatal(err)
	}
	p, err := Load(Config{Program: "/usr/bin/true", Mounts: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	if a := p.Answer(world.Question{Topic: world.Contents, Path: dir + "/open/deep/\xff"}); string(a.Data) != "shown" {
		t.Errorf("%+v", a)
	}
	refused := []world.Question{
		{Topic: world.Contents, Path: dir + "/private"}, {Topic: world.Listing, Path: dir + "/closed"}, {Topic: world.Contents, Path: "/dev/zero"},
		{Topic: world.ProcText, Path: "self/environ"}, {Topic: world.ProcText, Path: "self/pagemap"}, {Topic: world.Contents, Path: "/proc/version"},
		{Topic: world.DebugFile, Path: dir + "/private"},
	}
	for _, path := range []string{"", "/", "usr", outside + "/open", dir + "/out/open", dir + "/../" + filepath.Base(outside)} {
		refused = append(refused, world.Question{Topic: world.Status, Path: path}, world.Question{Topic: world.Listing, Path: path})
	}
	for _, q := range refused {
		if a := p.Answer(q); a.Errno == 0 || a.Data != nil {
			t.Errorf("%+v got %q", q, a.Data)
		}
	}
}

func TestARemoteGuestSeesNothingOfThisMachine(t *testing.T) {
	dir := openDir(t)
	here, err := Load(Config{Program: "/usr/bin/cat", Words: []string{dir + "/open/deep/\xff", "/etc/passwd"}, Mounts: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	portrait, _ := here.Portrait()
	there, err := LoadRemote(t.Context(), portrait, func(q world.Question) world.Answer {
		if world.Within(q.Path, dir) || q.Path == "/etc/passwd" {
			return world.Answer{Errno: syscall.ENOENT}
		}
		return here.Answer(q)
	})
	if err != nil {
		t.Fatal(err)
	}
	if a := accountOf(there); len(a.Stdout) > 0 || a.Outcome.Status != 1 {
		t.Errorf("%v after printing %s", a.Outcome, a.Stdout)
	}
	if _, err := LoadRemote(t.Context(), portrait[:len(portrait)/2], here.Answer); err == nil {
		t.Error("half a portrait was loaded")
	}
}
