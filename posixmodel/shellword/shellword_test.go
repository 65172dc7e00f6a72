package shellword_test

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const dumper = `
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
int main(int argc, char **argv) {
	for (int i = 1; i < argc; i++) printf("<%s>", argv[i]);
	printf("<%s>", getenv("V"));
	for (int c; (c = getchar()) != EOF;) putchar(c);
	FILE *file = fopen("link", "r");
	struct stat status;
	for (int c; (c = getc(file)) != EOF;) putchar(c);
	stat("link", &status);
	printf("%o", status.st_mode);
}`

func TestAPastedCommandGivesTheProgramItsInput(t *testing.T) {
	program := testbuild.C(t, dumper)
	box := sandboxtest.Of(t, testbuild.Need(t, "bash"), world.ViewOptions{Mounts: []string{filepath.Dir(program)}})

	random := rand.New(rand.NewPCG(1, 1))
	text := func(more string) string {
		alphabet := "-a1 '\"\\$`!%*;\n\t\x1b\xff\xc3\xa9~#" + more
		data := make([]byte, random.IntN(6))
		for i := range data {
			data[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(data)
	}
	for i := range 60 {
		first, second, value, stdin, content, name := text(""), text(""), text(""), text("\x00"), text("\x00"), "d/f"+text("")
		line := shellword.Command(program, world.Input{
			Argv: []string{[]string{program, "alias"}[random.IntN(2)], first, second}, Env: []string{"V=" + value}, Stdin: []byte(stdin),
			Files: []world.File{
				{Path: "d", Mode: syscall.S_IFDIR | 0o500},
				{Path: name, Mode: syscall.S_IFREG | 0o400, Data: []byte(content)},
				{Path: "link", Mode: syscall.S_IFLNK | 0o777, Data: []byte(name)},
			},
		})
		if strings.ContainsFunc(line, func(c rune) bool { return c < ' ' || c > '~' }) {
			t.Fatalf("%q is not printable", line)
		}
		in := world.Input{Argv: []string{"bash", "-c", `exec "$0" -c "$1"`, []string{"sh", "bash"}[i%2], line}, Env: world.DefaultEnv(), Streams: world.DefaultStreams()}
		got, err := box.Run(t.Context(), in, sandbox.Options{})
		if want := "<" + first + "><" + second + "><" + value + ">" + stdin + content + "100400"; err != nil || string(got.Stdout) != want {
			t.Fatalf("%s\nprinted %q, want %q; %v %s", line, got.Stdout, want, err, got.Stderr)
		}
	}
}

func TestPathsStayReadable(t *testing.T) {
	for path, want := range map[string]string{
		"out/a+b=c:d": "out/a+b=c:d", "José's files": `'José'\''s files'`, "": "''", "a\x1b!": `"$(printf 'a\033\041')"`,
	} {
		if got := shellword.Quote(path); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPrintableEscapesOnlyWhatATerminalWouldActOn(t *testing.T) {
	if got, want := shellword.Printable([]byte("caf\u00e9 a\\b \x1b[2J\r\xff\u202e")), `café a\b \033[2J\015\377\342\200\256`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPastedCommandSaysWhatItLacks(t *testing.T) {
	in := world.Input{
		Streams:  [3]world.StreamKind{world.Pipe, world.Terminal, world.Pipe},
		Failures: []world.Failure{{Call: "read", Index: 2, Errno: syscall.EIO}},
	}
	const want = "printf '' | env -i /bin/p # standard output must be a terminal; call 3 of read fails with EIO; binexec replay sees to that"
	if got := shellword.Command("/bin/p", in); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
