package target

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// In the program, main is at 0xfa00. It has instructions of one byte, but for one at +0x20 to +0x24.
const spelt = `
__asm__(".section .fixed, \"ax\"; .globl main, face, add; .type main, @function; .type face, @function; .type add, @function;"
	"main: .fill 0x20, 1, 0xfc; mov $0, %eax; .fill 0xda, 1, 0xfc; ret; .size main, . - main;"
	"face: ret; .size face, 1; add: ret; .size add, 1; .text");
int twice(int n) { return 2 * n; }`

func TestTargetsAsUsersWriteThem(t *testing.T) {
	program, err := guest.Load(guest.Config{Program: testbuild.C(t, spelt, "-g", "-pie", "-fPIE", "-Wl,--section-start=.fixed=0xfa00")})
	if err != nil {
		t.Fatal(err)
	}
	read := func(text string) string {
		switch got, err := Parse(text, program, 0); {
		case err != nil:
			return err.Error()
		case got.Kind == Code:
			return fmt.Sprintf("at %#x.%s", got.Places[0].Addr, got.Doubt)
		default:
			return fmt.Sprintf("kind %d, number %d.", got.Kind, got.Number)
		}
	}
	file, line, _ := program.Main().Debug.LineAt(program.Main().File.Lookup("twice")[0].Addr)
	source := fmt.Sprintf("%s:%d", file, line)
	for want, texts := range map[string][]string{
		"at 0xfa1c.": {
			"0XFA1C", "fa1c", " 0xfa1c\r\n", "0fa1ch", "000000000000fa1c:", "fa1c:\tfc\tcld", "000000000000fa1c <main+0x1c>:", "0x000000000000fa1c <+28>:",
			"*0xfa1c", "main+1C", "main + 0x1c", "<main+0x1c>", "<main+28>", "*main+28", "loc_FA1C", program.Main().Name + "+fa1c",
		},
		"at 0xfa00.":                                  {"main", "main()", "<main>:", "sub_FA00"},
		"at 0xfb01.":                                  {"add"},
		"at 0xface.":                                  {"0xface", "face:"},
		"for the address, write 0xface":               {"face"},
		"as gdb prints it, write main+0x1c":           {"main+28"},
		"as gdb prints it, write main+0x16":           {"main+22"},
		`did you mean "twice"?`:                       {"twcie", "twi"},
		"add --base 0x555555554000 if it is from gdb": {"0x0000555555563a1c"},
		"add --base 0x100000 if it is from Ghidra":    {"0010fa1c", "FUN_0010fa00"},
		read(source):                                  {source + ":5", source + ":5:"},
		fmt.Sprintf("kind %d, number 42.", Exit):      {"exit:42", "exit: 42", "Exit : 0x2A", "exit:042"},
		fmt.Sprintf("kind %d, number 11.", Signal):    {"signal:segv", "signal: SIGSEGV", "SIGNAL:11"},
		fmt.Sprintf("kind %d, number 0.", Crash):      {"crash", " crash\r"},
		"exit(-1) gives 255":                          {"exit:-1"},
		`did you mean "exit:42"?`:                     {"exit 42", "exit=42", "exit(42)"},
		`did you mean "exit"?`:                        {"eixt:42"},
		`did you mean "SIGSEGV"?`:                     {"signal:sevg"},
		`did you mean "signal:SIGSEGV"?`:              {"SIGSEGV"},
		`did you mean "trace:bt.txt"?`:                {"bt.txt"},
	} {
		for _, text := range texts {
			if got := read(text); !strings.HasSuffix(got, want) {
				t.Errorf("%q: got %s, want %s", text, got, want)
			}
		}
	}
	if got := read("dead"); !strings.Contains(got, "no such function") || !strings.Contains(got, "0xdead is not in the code") {
		t.Errorf("a word that is neither a name nor an address: %s", got)
	}
}
