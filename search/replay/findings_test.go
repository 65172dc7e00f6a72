package replay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
)

// findingsOf reads "KIND FUNCTION[:LINE] CALLER...; ...". A ? has no name, and a function in capitals is libc's.
func findingsOf(text string) (findings []world.Finding) {
	for entry := range strings.SplitSeq(text, ";") {
		words := strings.Fields(entry)
		if len(words) == 0 {
			continue
		}
		f := world.Finding{Kind: words[0], Description: strings.Join(words, " ")}
		for _, word := range words[1:] {
			name, line, _ := strings.Cut(word, ":")
			frame := world.StackFrame{Place: fmt.Sprintf("p+%#x (%s+0x4)", len(text), name)}
			if _, _ = fmt.Sscan(line, &frame.Line); name == "?" {
				frame.Place = "p+0x10"
			} else if name == strings.ToUpper(name) {
				frame.Place = "libc.so.6+0x10 (" + name + ")"
			}
			f.Stack = append(f.Stack, frame)
		}
		findings = append(findings, f)
	}
	return findings
}

func TestFindingsOfTwoBuilds(t *testing.T) {
	for _, c := range []struct{ name, recorded, current, gone, come string }{
		{"moved", "overflow f:3 main", "overflow f:9 main", "", ""},
		{"inlined", "overflow f main", "overflow main", "", ""},
		{"stripped", "overflow f main; overflow g main", "overflow ? ?; overflow ? ?", "", ""},
		{"cloned", "overflow f main", "overflow f.constprop.0 main", "", ""},
		{"a loop became a call", "overflow f main", "overflow STRLEN main", "", ""},
		{"unrolled", "overflow f:3 main", "overflow f:3 main; overflow f:3 main", "", ""},
		{"another kind", "overflow f main", "double-free f main", "overflow f main", "double-free f main"},
		{"another function", "overflow MEMCPY f main", "overflow MEMCPY g main", "overflow MEMCPY f main", "overflow MEMCPY g main"},
		{"one of two is mended", "overflow f main; overflow main", "overflow main", "overflow f main", ""},
		{"one of two lines is mended", "overflow f:3 main; overflow f:7 main", "overflow f:7 main", "overflow f:3 main", ""},
	} {
		join := func(findings []world.Finding) (text string) {
			for _, f := range findings {
				text += f.Description
			}
			return text
		}
		if gone, come := compareFindings(findingsOf(c.recorded), findingsOf(c.current)); join(gone) != c.gone || join(come) != c.come {
			t.Errorf("%s: %q is gone and %q has come, want %q and %q", c.name, join(gone), join(come), c.gone, c.come)
		}
	}
}
