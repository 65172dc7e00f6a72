package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/world"
)

func TestMistakesGetTheirRemedy(t *testing.T) {
	for typed, want := range map[string]string{
		"reech --to x":                    `did you mean "reach"?`,
		"help covr":                       `did you mean "cover"?`,
		"fuzz":                            `did you mean "seeds"?`,
		"./program":                       "the commands are cfg,",
		"completion bsh":                  `did you mean "bash"?`,
		"cover -time 3 -- true":           `did you mean "--time"?`,
		"cover --time 3 -out x -- true":   `did you mean "--out"?`,
		"cover --timeout 3 -- true":       `not for cover, only for replay; did you mean "--time"?`,
		"cover --to x -- true":            "only for reach, seeds",
		"reach --target x -- true":        `did you mean "--to"?`,
		"cover -Z -- true":                "binexec cover --help lists",
		"cover --sym-arg=4 -- true":       "--sym-arg goes after the program",
		"cover -sym-stdin 4 true":         "-sym-stdin goes after the program",
		"cover true --sym-arg 4 --time 3": "--time may be for binexec or for true",
		"seeds true @@ -o out":            "-o may be for binexec or for true",
		"cover true -- --sym-arg 4":       `"true" stands before --`,
		"reach --to stdout:a zz -- true":  "quote a value that has spaces",
		"run --env A=1 zz -- true":        `"zz" stands before --`,
		"cover \u2014 true":               "typographic dash",
		"cover --native no -- true":       `did you mean "off"?`,
		"cover --keep al -- true":         `did you mean "all"?`,
		"cover --time 1:30 -- true":       "write 1m30s or 1h30m",
		"cover --time 0 -- true":          "a positive time",
		"cover --memory 4 -- true":        "with its unit",
		"seeds --size 4,096 -- true":      "write 4096 or 4.096",
		"seeds --size 2M -- true":         "from 1 to 1MiB",
		"seeds --size 0 -- true":          "from 1 to 1MiB",
	} {
		if _, err := execute(newRoot(), strings.Fields(typed)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("binexec %s: got %v, want %q", typed, err, want)
		}
	}
}

// parse checks a command line as far as can be done without running it.
func parse(args []string) (*cobra.Command, error) {
	root := newRoot()
	root.SetOut(io.Discard)
	for _, command := range root.Commands() {
		command.RunE = func(*cobra.Command, []string) error { return nil }
	}
	return execute(root, args)
}

func TestValuesAreNotTakenForMistakes(t *testing.T) {
	t.Setenv("HOME", "/home/a b")
	for typed, want := range map[string]string{
		"cover -o -time -- true -time":                  "-time",
		"cover -oout true --sym-arg 2 -- --time":        "out",
		"cover --out=~/x true --charset printable -n":   "/home/a b/x",
		"cover --time=1,5s --memory=1,5G -o x true --z": "x",
	} {
		if command, err := parse(strings.Fields(typed)); err != nil || command.Flag("out").Value.String() != want {
			t.Errorf("binexec %s: --out is %q, %v", typed, command.Flag("out").Value, err)
		}
	}
}

func TestEveryHelpHasExamplesThatParseAndAllOptions(t *testing.T) {
	root := newRoot()
	for _, command := range append(documented(root), root) {
		var help strings.Builder
		command.SetOut(&help)
		check(t, command.Help())
		if !strings.Contains(command.Example, command.CommandPath()+" ") || !strings.Contains(help.String(), command.Example) {
			t.Errorf("%s has no example", command.Name())
		}
		for _, f := range visibleFlags(command) {
			if !strings.Contains(help.String(), " --"+f.Name) {
				t.Errorf("the help of %s lacks --%s", command.Name(), f.Name)
			}
		}
		for example := range strings.Lines(command.Example) {
			example, _, _ = strings.Cut(strings.ReplaceAll(example, "trailing newline", "newline"), " > ")
			if args, ok := strings.CutPrefix(example, "  binexec "); ok && command.Name() != "completion" {
				if _, err := parse(strings.Fields(args)); err != nil {
					t.Errorf("%s: %v", example, err)
				}
			}
		}
	}
}

func TestClosedPipesLoseNeitherResultsNorTheStatus(t *testing.T) {
	reader, writer, err := os.Pipe()
	check(t, err)
	reader.Close()
	defer writer.Close()
	out := t.TempDir()
	search := exec.Command("binexec", "reach", "--input=none", "-j1", "--native=off", "--to", "main", "--to", "exit:9", "-o", out, "--", "true")
	search.Stdout, search.Stderr = writer, writer
	err = search.Run()
	if summary, _ := os.ReadFile(filepath.Join(out, "summary.json")); search.ProcessState.ExitCode() != statusUnreachable || !strings.Contains(string(summary), `"cases": 1`) {
		t.Errorf("%v\n%s", err, summary)
	}
}

// paste SHELL FILE DIR... runs the command that FILE holds of a finding, in a sandbox that shows the DIRs.
func paste(ts *testscript.TestScript, _ bool, args []string) {
	var mounts []string
	for _, dir := range args[2:] {
		mounts = append(mounts, ts.MkAbs(dir))
	}
	box := sandboxtest.Of(testOf(ts), "bash", world.ViewOptions{Mounts: mounts})
	command := regexp.MustCompile(`(?m)^    \S.*`).FindString(ts.ReadFile(args[1]))
	in := world.Input{Argv: []string{"bash", "-c", `exec "$0" -c "$1"`, args[0], command}, Env: world.DefaultEnv(), Streams: world.DefaultStreams()}
	result, err := box.Run(testOf(ts).Context(), in, sandbox.Options{})
	ts.Check(err)
	fmt.Fprintf(ts.Stdout(), "%s%s", result.Stdout, result.Stderr)
}
