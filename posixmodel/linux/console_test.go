package linux_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/world"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestConsoleKeepsChangesInMemory(t *testing.T) {
	s := program(t, `char text[4096] = "";
		puts(getcwd(text, sizeof text));
		int fd = open("secret", O_RDWR);
		pwrite(fd, "J", 1, 0), rename("secret", "moved"), mkdir("made", 0777);
		printf("%.*s", (int)read(open("moved", O_RDONLY), text, 99), text);
		printf("%.*s", (int)read(0, text, 99), text);
		return access("secret", F_OK) ? errno : 0;`)
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	if err := os.WriteFile(dir+"/secret", []byte("hello\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	console := &linux.Console{Stdin: strings.NewReader("typed"), Stdout: &out, WorkDir: dir}
	p := s.run(world.Input{Argv: []string{"console"}}, linux.Options{Console: console})
	if want := dir + "\nJello\ntyped"; out.String() != want || p.result.Outcome.Status != 2 {
		t.Errorf("printed %q and ended with %v, want %q and status 2", &out, p.result.Outcome, want)
	}
	if len(must(os.ReadDir(dir))) != 1 || string(must(os.ReadFile(dir+"/secret"))) != "hello\n" {
		t.Error("the host's directory changed")
	}
}

func TestConsoleWorksInAnyDirectory(t *testing.T) {
	s := program(t, `char text[4096]; printf("%s", getcwd(text, sizeof text)); return access("/dev/null", W_OK) || access(".", X_OK);`)
	for _, dir := range []string{"/", "/tmp", "/usr", "/usr/lib", filepath.Dir(s.view.Program)} {
		var out bytes.Buffer
		p := s.run(world.Input{Argv: []string{"console"}}, linux.Options{Console: &linux.Console{Stdout: &out, WorkDir: dir}})
		if out.String() != dir || p.result.Outcome.String() != "exit status 0" {
			t.Errorf("in %s: printed %q and ended with %v", dir, &out, p.result.Outcome)
		}
	}
}

func TestConsoleFilesKeepTheirType(t *testing.T) {
	s := program(t, `struct stat st; static char block[3 << 20];
		fstat(0, &st);
		fprintf(stderr, "%d %ld %ld %d", S_ISREG(st.st_mode), st.st_size, lseek(0, -2, SEEK_END), isatty(0));
		return write(1, block, sizeof block) != sizeof block;`)
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/in", []byte("12345"), 0o600); err != nil {
		t.Fatal(err)
	}
	in, out := must(os.Open(dir+"/in")), must(os.Create(dir+"/out"))
	defer in.Close()
	defer out.Close()
	var report bytes.Buffer
	console := &linux.Console{Stdin: in, Stdout: out, Stderr: &report}
	p := s.run(world.Input{Argv: []string{"console"}}, linux.Options{Console: console})
	if size := must(out.Stat()).Size(); report.String() != "1 5 3 0" || size != 3<<20 {
		t.Errorf("reported %q, wrote %d bytes and ended with %v", &report, size, p.result.Outcome)
	}

	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	console.Stdout = writer
	if p = s.run(p.input, linux.Options{Console: console}); p.result.Outcome.Signal != "SIGPIPE" {
		t.Errorf("a write to a broken pipe ended with %v", p.result.Outcome)
	}
}

func TestPollAsksTheCallersStream(t *testing.T) {
	s := program(t, `struct pollfd input = {0, POLLIN};
		if (poll(&input, 1, 0) != 0 || poll(&input, 1, 1) != 0) return 1;
		write(1, "?", 1);
		return poll(&input, 1, -1) != 1 || splice(0, NULL, 1, NULL, 9, 0) != 1;`)
	stdin, typed, _ := os.Pipe()
	shown, stdout, _ := os.Pipe()
	for _, end := range []*os.File{stdin, typed, shown, stdout} {
		defer end.Close()
	}
	go func() { _, _ = io.CopyN(typed, shown, 1) }()
	p := s.run(world.Input{Argv: []string{"console"}}, linux.Options{Console: &linux.Console{Stdin: stdin, Stdout: stdout}})
	if p.result.Outcome.String() != "exit status 0" {
		t.Errorf("ended with %v", p.result.Outcome)
	}
}
