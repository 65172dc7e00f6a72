package backtrace

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"
)

func summary(r *Report) string {
	text := fmt.Sprint(r.Signal, " ", r.Error)
	for _, f := range r.Frames {
		text += fmt.Sprintf("\n%d %x %s|%s:%d|%s", f.Number, f.Address, f.Function, f.File, f.Line, f.Module)
		if f.IsTrampoline {
			text += "signal"
		}
	}
	return text
}

func examples() map[string][2]string {
	return map[string][2]string{
		"wrapped, with locals": {`Program received signal SIGSEGV, Segmentation fault.
0x0000555555555139 in get (p=0x0) at a.c:3
(gdb) bt full
#0  0x0000555555555139 in get (p=0x0,
    s=0x5004 "a) at b.c:9 (", c=40 '(')
    at my dir/a.c:3
        at = 3
#1  0x00007ffff7e1 in qsort_r ()
   from /lib/libc.so.6
        from = 1
#2  <signal handler called>
No locals.
#3  0x00005151 in ?? ()
#4  main () at a.c:9
`, "11 \n0 555555555139 get|my dir/a.c:3|\n1 7ffff7e1 qsort_r|:0|/lib/libc.so.6\n2 0 |:0|signal\n3 5151 |:0|\n4 0 main|a.c:9|"},
		"a core, with threads": {`Program terminated with signal SIGFPE, Arithmetic exception.
#0  0x11 in work (a=0x0) at t.c:4
[Current thread is 2 (Thread 0x7f (LWP 8))]
Thread 2 (Thread 0x7f (LWP 8)):
#0  0x11 in work (a=0x0) at t.c:4
#1  0x22 in clone3 () from libc.so.6
Thread 1 (Thread 0x7e (LWP 7) "t"):
#0  0x33 in wait () at w.c:1
#1  0x44 in join () at w.c:2
#2  0x55 in main () at t.c:9
`, "8 \n0 11 work|t.c:4|\n1 22 clone3|:0|libc.so.6"},
		"C++, interrupted by the user": {`#12 is the ticket that this is about.
Program received signal SIGINT, Interrupt.
#0  (anonymous namespace)::Set<int>::operator() (this=0x1, f=...) at s.cc:5
#1  0x22 in std::function<void ()>::operator()() const (this=<optimized out>) at /usr/f.h:591
#2  0x33 in operator< (a@entry=1) at s.cc:8
`, "0 \n0 0 (anonymous namespace)::Set<int>::operator()|s.cc:5|\n1 22 std::function<void ()>::operator()() const|/usr/f.h:591|\n2 33 operator<|s.cc:8|"},
		"a sanitizer": {`==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x60 at pc 0x55
READ of size 1 at 0x60 thread T0
    #0 0x51 in ns::f(char const*, int) const /my src/a.cc:12:3
    #1 0x61 in main
a.cc:20
    #2 0x71 in __libc_start_main (/lib/libc.so.6+0x27304) (BuildId: 0a1b)
    #3 0x81  (/tmp/a+0x10d0)

freed by thread T0 here:
    #0 0x91 in free a.cc:1
`, "0 heap-use-after-free\n0 51 ns::f(char const*, int) const|/my src/a.cc:12|\n1 62 main|a.cc:20|\n2 27305 __libc_start_main|:0|/lib/libc.so.6\n3 10d1 |:0|/tmp/a"},
		"gdb's, with remarks":          {"#0  f (p=0x0) at a.c:2   <-- here (see b.c:4)\n#1  main () at a.c:7\x00\n", "0 \n0 0 f|a.c:2|\n1 0 main|a.c:7|"},
		"a sanitizer's, with a remark": {"#0 0x51 in f a.c:2:5  <-- here\n", "0 \n0 51 f|a.c:2|"},
		"a sanitizer's stack alone":    {"#0 0x51 in f a.c:2\n#1 0x61 in main a.c:7\n", "0 \n0 51 f|a.c:2|\n1 62 main|a.c:7|"},
	}
}

func TestReportsAreReadHoweverTheyWerePasted(t *testing.T) {
	for name, example := range examples() {
		for _, ending := range []string{"\n", "\r\n", "\r", "\x1b(B\x1b[?2004l\x1b]8;;\a\n", "\n> ", "\x1b[m\n\x1b[34m", "\n[ 12.5] "} {
			report, err := Parse("Hello,\n"+strings.ReplaceAll("\n"+example[0], "\n", ending)+"\nThanks\n", "")
			if err != nil {
				t.Errorf("%s, %q: %v", name, ending, err)
			} else if got := summary(report); got != example[1] {
				t.Errorf("%s, %q: got\n%s\nwant\n%s", name, ending, got, example[1])
			}
		}
	}
}

func TestReportsAreReadHoweverTheyWereSaved(t *testing.T) {
	const text, want = "#0  café () at é.c:2\r\n#1  main () at é.c:7\r\n", "0 \n0 0 café|é.c:2|\n1 0 main|é.c:7|"
	files := map[string][]byte{"UTF-8": []byte(text), "UTF-8 with a mark": []byte("\ufeff" + text)}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		files[order.String()], _ = binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+text)))
	}
	for name, data := range files {
		if report, err := Read(bytes.NewReader(data), ""); err != nil || summary(report) != want {
			t.Errorf("%s: %+v, %v", name, report, err)
		}
	}
	if _, err := Read(strings.NewReader(text+strings.Repeat(" ", maxSize)), ""); err == nil || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("a report above the limit: %v", err)
	}
}

func TestDamagedReportsGiveFramesOrAnError(t *testing.T) {
	for _, example := range examples() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 500 {
			text := example[0]
			for range 3 {
				from := random.IntN(len(text) + 1)
				text = text[:from] + text[from+random.IntN(len(text)-from+1)/2:]
			}
			if report, err := Parse(text, ""); err == nil && len(report.Frames) == 0 {
				t.Fatalf("no frames and no error for %q", text)
			}
		}
	}
}
