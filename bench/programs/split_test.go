package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binexec/binexec/bench/internal/rig"
)

const showingSource = `#include <stdio.h>
#include <sys/stat.h>
static void show(FILE *file) { for (int c; (c = getc(file)) != EOF;) putchar(c); }
int main(int argc, char **argv) {
	while (*++argv) printf("[%s]", *argv);
	show(stdin);
	putchar('|');
	show(fopen("A", "r"));
	return mkdir("left", 0755) || !fopen("left/behind", "w");
}`

func TestEachRunOfTheFuzzerGetsItsArgumentsAndAFreshDirectory(t *testing.T) {
	dir := t.TempDir()
	source, program := filepath.Join(dir, "show.c"), filepath.Join(dir, "show")
	if err := os.WriteFile(source, []byte(showingSource), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := rig.Command("gcc", "-w", "-Wl,--wrap=main", "-o", program, source, "build/split.c"); err != nil {
		t.Fatal(err)
	}
	for input, want := range map[string]string{"-a\x00b c\x00\x00text": "[-a][b c]text|text", "\x00text": "text|text", "cut": "[cut]|", "": "|"} {
		command := exec.Command(program)
		command.Stdin, command.Env = strings.NewReader(input), []string{"SPLIT_IN=" + filepath.Join(dir, "run")}
		if got, err := command.Output(); string(got) != want || err != nil {
			t.Errorf("%q gave %q, %v; want %q", input, got, err, want)
		}
	}
}
