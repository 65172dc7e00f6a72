package ktest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/fuzztest"
)

// echo is a file spelled out byte by byte, for echo.bc --sym-arg 2.
const (
	echoWords   = "\x00\x00\x00\x03" + "\x00\x00\x00\x07echo.bc" + "\x00\x00\x00\x09--sym-arg" + "\x00\x00\x00\x012"
	echoObjects = "\x00\x00\x00\x01" + "\x00\x00\x00\x05arg00" + "\x00\x00\x00\x03-n\x00"
	echo        = "KTEST\x00\x00\x00\x03" + echoWords + "\x00\x00\x00\x00\x00\x00\x00\x00" + echoObjects
)

func TestEveryVersionIsRead(t *testing.T) {
	for _, data := range []string{echo, "BOUT\n\x00\x00\x00\x02" + echo[9:], "BOUT\n\x00\x00\x00\x01" + echoWords + echoObjects} {
		test, err := Parse([]byte(data))
		if err != nil {
			t.Fatal(err)
		}
		if in, err := test.Input(); err != nil || !slices.Equal(in.Argv, []string{"echo.bc", "-n"}) {
			t.Errorf("%q: %q, %v", data, in.Argv, err)
		}
	}
}

func TestAFileIsWrittenByteForByte(t *testing.T) {
	test, err := New(world.Input{Argv: []string{"echo.bc", "-n"}, Streams: world.DefaultStreams()}, []string{"-sym-arg", "2"})
	if err != nil || string(test.Encode()) != echo {
		t.Errorf("got %+v, %v", test, err)
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	damaged := map[string]string{"hello": "no test of KLEE's", "KTEST\x00\x00\x00\x04": "version 4", echo[:9] + "\xff\xff\xff\xff": "cut short"}
	for size := len(magic); size < len(echo); size++ {
		damaged[echo[:size]] = "cut short"
	}
	for data, want := range damaged {
		if _, err := Parse([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}

func stat(mode uint32) string {
	st := unix.Stat_t{Mode: mode}
	return string(unsafe.Slice((*byte)(unsafe.Pointer(&st)), unsafe.Sizeof(st)))
}

func testOf(line string, namesAndData ...string) *Test {
	t := &Test{Words: strings.Fields(line)}
	for pair := range slices.Chunk(namesAndData, 2) {
		t.add(pair[0], []byte(pair[1]))
	}
	return t
}

func describe(in world.Input) string {
	text := fmt.Sprintf("%q %q %s", in.Argv[1:], in.Stdin, in.Streams[:2])
	for _, f := range in.Files {
		text += fmt.Sprintf(" %s:%o:%s", f.Path, f.Mode, f.Data)
	}
	for _, f := range in.Failures {
		text += "; " + f.String()
	}
	return text
}

func TestWhatTestsStandFor(t *testing.T) {
	const zero, one, two = "\x00\x00\x00\x00", "\x01\x00\x00\x00", "\x02\x00\x00\x00"
	for want, test := range map[string]*Test{
		`["-v" "a" "xyz" "" "end"] "" [file pipe]`: testOf("p -v --sym-args 0 2 3 -sym-args 1 1 1 --sym-args 0 1 9 end",
			"n_args", two, "arg00", "a\x00b\x00", "arg01", "xyz!", "arg02", "\x00\x00", "n_args", zero),
		`[] "in" [terminal file] A:100640:ab B:40755:`: testOf("p --sym-files 2 2 --sym-stdin 2 --sym-stdout",
			"A_data", "ab", "A_data_stat", stat(syscall.S_IFREG|0o640), "B_data", "cd", "B_data_stat", stat(syscall.S_IFDIR|0o755),
			"stdin", "in", "stdin_stat", stat(syscall.S_IFCHR), "stdout", "?", "stdout_stat", stat(syscall.S_IFREG)),
		`["x"] "in" [pipe pipe] A:100000:ab`: testOf("old -sym-arg 1 -sym-files 1 2", "arg0", "x\x00",
			"A-data", "ab", "A-data-stat", stat(0), "stdin", "in", "stdin-stat", stat(0), "model_version", one),
		`[] "" [file pipe] A:120777:A.lnk A.lnk:100600:a`: testOf("p --sym-files 1 1", "A_data", "a", "A_data_stat", stat(syscall.S_IFLNK|0o600)),
		`[] "" [file pipe]; call 2 of close fails with EIO`: testOf("p -fd-fail",
			"read_fail", zero, "write_fail", "\xff\xff\xff\xff", "close_fail", two, "ftruncate_fail", zero, "getcwd_fail", one),
	} {
		if in, err := test.Input(); err != nil || describe(in) != want {
			t.Errorf("got %s, %v; want %s", describe(in), err, want)
		}
	}
}

func TestTestsThatContradictThemselves(t *testing.T) {
	for want, test := range map[string]*Test{
		"no command line":            testOf(""),
		"without its numbers":        testOf("p --sym-args 1 2"),
		"no number of KLEE's":        testOf("p --sym-stdin -1"),
		"27 files":                   testOf("p --sym-files 27 1"),
		"the 3 bytes of an argument": testOf("p --sym-arg 2", "arg00", "ab"),
		"9 arguments":                testOf("p --sym-args 0 1 2", "n_args", "\x09\x00\x00\x00"),
		"lacks the file A":           testOf("p --sym-files 1 1"),
		"lacks the stdin":            testOf("p --sym-stdin 1"),
		"stdin_stat of 1 bytes":      testOf("p --sym-stdin 1", "stdin", "a", "stdin_stat", "?"),
		"read_fail of 1 bytes":       testOf("p --max-fail 1", "read_fail", "?"),
		"NUL":                        testOf("p a\x00b"),
		`the object "x"`:             testOf("p", "x", "1234"),
	} {
		if _, err := test.Input(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRawInputs(t *testing.T) {
	both := testOf("p A --sym-files 1 4 --sym-stdin 2", "A_data", "file", "stdin", "in")
	for _, c := range []struct {
		test        *Test
		prefersFile bool
		want        string
	}{
		{both, true, "file"}, {both, false, "in"}, {testOf("p --sym-stdin 2", "stdin", "in"), true, "in"},
		{testOf("p", "buffer", "own"), false, "own"}, {testOf("p", "x", "1", "y", "2"), false, ""},
	} {
		if got, err := Raw(c.test.Encode(), c.prefersFile); string(got) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

// The shapes are those of a search, so every case that one finds must come back as it was.
func TestASearchsInputsComeBack(t *testing.T) {
	for line, keepsWords := range map[string]bool{
		"-v --sym-args 0 1 10 --sym-args 0 2 2 --sym-arg 3 end --sym-files 2 8 --sym-stdin 8 --sym-stdout": true,
		"--sym-arg a?c --sym-stdin x?? -- --sym-arg":                                                       false,
	} {
		words := strings.Fields(line)
		shape, err := syminput.Parse("p", words, syminput.Options{Env: world.DefaultEnv()})
		if err != nil {
			t.Fatal(err)
		}
		random := rand.New(rand.NewPCG(1, 1))
		for range 300 {
			const choices = "\x00\x00\x01\x02\x04a\xff"
			values := make([]byte, shape.Size())
			for i := range values {
				values[i] = choices[random.IntN(len(choices))]
			}
			in := shape.Input(expr.NewWitness(values))
			test, err := New(in, words)
			if isSpecial := slices.ContainsFunc(in.Files, func(f world.File) bool { return f.Type() == syscall.S_IFLNK || f.Type() == syscall.S_IFIFO }); isSpecial != (err != nil) {
				t.Fatalf("%s: %v", describe(in), err)
			} else if isSpecial {
				continue
			}
			// klee-replay cannot make standard output a pipe.
			kept := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "--sym-stdout" && in.Streams[1] == world.Pipe })
			if test, err = Parse(test.Encode()); err != nil || slices.Equal(test.Words[1:], kept) != keepsWords {
				t.Fatalf("%+v, %v", test, err)
			}
			if back, err := test.Input(); err != nil || describe(back) != describe(in) {
				t.Fatalf("got %s, %v; want %s", describe(back), err, describe(in))
			}
		}
	}
}

func TestInputsWithOtherFilesAndFailures(t *testing.T) {
	file := func(name, data string) world.File {
		return world.File{Path: name, Mode: syscall.S_IFREG | 0o644, Data: []byte(data)}
	}
	for want, in := range map[string]world.Input{
		`["A"] "" [file pipe] A:100644:png`:     {Files: []world.File{file("input.png", "png")}},
		"call 3 of write fails with ENOSPC":     {Failures: []world.Failure{{Call: "write", Index: 2, Errno: unix.ENOSPC}}},
		`not "other"`:                           {Files: []world.File{file("other", "x")}},
		"one size":                              {Files: []world.File{file("A", "x"), file("B", "xy")}},
		"no counter to say that call 1 of open": {Failures: []world.Failure{{Call: "open", Errno: unix.EMFILE}}},
	} {
		in.Argv, in.Streams = []string{"p", "input.png"}, world.DefaultStreams()
		test, err := New(in, nil)
		got := fmt.Sprint(err)
		if err == nil {
			back, _ := test.Input()
			got = describe(back)
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAStatIsTheKernels(t *testing.T) {
	var test Test
	test.addFile("stdin", []byte("abc"), syscall.S_IFREG|0o640)
	var got unix.Stat_t
	data := test.Objects[1].Data
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&got)), unsafe.Sizeof(got)), data)
	time := unix.Timespec{Sec: world.FileTime().Unix()}
	want := unix.Stat_t{
		Ino: 1, Nlink: 1, Mode: syscall.S_IFREG | 0o640, Uid: world.UID, Gid: world.GID, Size: 3, Blksize: 4096, Blocks: 8,
		Atim: time, Mtim: time, Ctim: time,
	}
	if got != want || len(data) != int(unsafe.Sizeof(got)) {
		t.Errorf("got %+v in %d bytes", got, len(data))
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(echo))
	f.Add(testOf("p --sym-args 0 1 1 --sym-files 1 1 --sym-stdin 1 --max-fail 1", "n_args", "\x01\x00\x00\x00", "arg00", "a\x00",
		"A_data", "a", "A_data_stat", stat(0o644), "stdin", "b", "stdin_stat", stat(0), "read_fail", "\x01\x00\x00\x00").Encode())
	f.Fuzz(func(t *testing.T, data []byte) { fuzztest.Bounded(t, len(data), func() { checkRoundTrips(t, data) }) })
}

func checkRoundTrips(t *testing.T, data []byte) {
	test, err := Parse(data)
	if raw, rawErr := Raw(data, true); rawErr == nil && (err != nil || !bytes.Contains(data, raw)) {
		t.Fatalf("the raw input %q is not in the test (%v)", raw, err)
	} else if err != nil {
		return
	}
	if again, err := Parse(test.Encode()); err != nil || !reflect.DeepEqual(again, test) {
		t.Fatalf("%+v came back as %+v, %v", test, again, err)
	}
	in, err := test.Input()
	if err != nil {
		return
	}
	if _, err := world.Tree(in.Files); err != nil {
		t.Fatal(err)
	}
	if test, err = New(in, nil); err != nil {
		return
	}
	if back, err := test.Input(); err != nil || !slices.Equal(back.Argv[1:], in.Argv[1:]) || !slices.Equal(back.Stdin, in.Stdin) {
		t.Fatalf("got %s, %v; want %s", describe(back), err, describe(in))
	}
}
