package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

// squeezed leaves what a text says, however it is laid out.
func squeezed(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "\\\n", "")), " ")
}

func TestManPagesSayAllThatTheHelpDoes(t *testing.T) {
	groff, root, dir := testbuild.Need(t, "groff"), newRoot(), t.TempDir()
	if err := writeManual(root, dir); err != nil {
		t.Fatal(err)
	}
	for _, command := range append(documented(root), root) {
		name := pageName(command)
		var warnings strings.Builder
		render := exec.Command(groff, "-man", "-ww", "-Tutf8", "-P-cbou", filepath.Join(dir, name+".1"))
		render.Stderr = &warnings
		page, err := render.Output()
		if err != nil || warnings.Len() > 0 {
			t.Errorf("%s: %v\n%s", name, err, &warnings)
		}
		wanted := []string{command.Long}
		for line := range strings.Lines(strings.ReplaceAll(command.Example, "\\\n", "")) {
			wanted = append(wanted, strings.TrimPrefix(strings.TrimSpace(line), "# "))
		}
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if _, usage := pflag.UnquoteUsage(f); !f.Hidden {
				wanted = append(wanted, "--"+f.Name+" ", usage)
			}
		})
		for _, text := range wanted {
			if !strings.Contains(squeezed(string(page)), squeezed(text)) {
				t.Errorf("%s lacks %q", name, text)
			}
		}
	}
}
