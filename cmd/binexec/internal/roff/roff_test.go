package roff

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestAPageAsGroffSetsIt(t *testing.T) {
	page := New("tool", "Do things", "tool 1")
	page.Section("DESCRIPTION")
	page.Help(`One line,
.and "another" with \n, ~^ and café:
  --first N   is told
              on two lines
  tool 'as is'
The end.`)
	page.Section("EXAMPLES")
	page.Examples(`  # Fold it
  tool --option 'a quoted text, which has spaces but must stay on its line' -- x`)
	groff := exec.Command(testbuild.Need(t, "groff"), "-man", "-ww", "-Tutf8", "-P-cbou", "-rIN=2n")
	groff.Stdin = bytes.NewReader(page.Bytes())
	got, err := groff.CombinedOutput()
	for _, want := range []string{
		"tool - do things",
		`One line, .and "another" with \n, ~^ and café:` + "\n\n--first N\nis told on two lines\n\ntool 'as is'\n\nThe end.",
		"Fold it\ntool --option \\\n'a quoted text, which has spaces but must stay on its line' \\\n-- x",
	} {
		if err != nil || !strings.Contains(unindented(string(got)), want) {
			t.Errorf("%v; no %q in\n%s", err, want, got)
		}
	}
}

func unindented(text string) (lines string) {
	for line := range strings.Lines(text) {
		lines += strings.TrimLeft(line, " ")
	}
	return lines
}
