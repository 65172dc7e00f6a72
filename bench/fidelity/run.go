package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

//go:embed commands.txt
var commands string

func inputFor(argv []string) world.Input {
	const words = "pear\napple\nbanana\nbanana\nCherry\nmango\norange\nfig\nplum\nkiwi\n"
	binary := make([]byte, 800)
	for i := range binary {
		binary[i] = byte(i*i*i>>3 + i*7)
	}
	file := func(path, data string) world.File {
		return world.File{Path: path, Mode: syscall.S_IFREG | 0o644, Data: []byte(data)}
	}
	return world.Input{
		Argv: argv, Env: world.DefaultEnv(), Stdin: []byte(words), Streams: world.DefaultStreams(),
		Files: []world.File{
			file("binary", string(binary)),
			file("data.json", `{"name": "café", "items": [{"price": 1.25}, {"price": 1e3}], "none": null}`),
			{Path: "dir", Mode: syscall.S_IFDIR | 0o755},
			file("dir/inner", "one line\n"),
			{Path: "empty", Mode: syscall.S_IFDIR | 0o755},
			{Path: "link", Mode: syscall.S_IFLNK | 0o777, Data: []byte("words")},
			file("sorted", "apple\navocado\nbanana\nfig\n"),
			file("table", "ann:31:Oslo\tNorway\nbob:4.5:Lima        Peru\ncyd:-12:Pune\tIndia\n"),
			file("words", words),
		},
	}
}

func splitWords(line string) []string {
	words := regexp.MustCompile(`'[^']*'|\S+`).FindAllString(line, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, "'")
	}
	return words
}

// systemProgram ignores PATH, where a version manager's script may stand for the real program.
func systemProgram(name string) (string, bool) {
	for _, dir := range []string{"/usr/bin", "/bin", "/usr/sbin"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name), true
		}
	}
	return "", false
}

// agreement sorts command lines by how their two runs compare.
type agreement struct {
	programs, exact            int
	marked, differing, missing []string
	erring                     []string
}

func measureRuns(ctx context.Context, o options) error {
	var a agreement
	for line := range strings.Lines(commands) {
		name, lines, _ := strings.Cut(line, ":")
		if strings.HasPrefix(line, "#") || !o.wants(name) {
			continue
		}
		if path, ok := systemProgram(name); !ok {
			a.missing = append(a.missing, name)
		} else if err := a.compareProgram(ctx, path, strings.Split(lines, ";;")); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	fmt.Printf("run: %d command lines of %d programs\n", a.exact+len(a.marked)+len(a.differing), a.programs)
	fmt.Printf("%5d agree exactly\n", a.exact)
	list("differ only in bytes, and are marked as depending on the clock, randomness or the host", a.marked)
	list("differ otherwise", a.differing)
	list("memory errors are reported in tracked runs of them", a.erring)
	list("programs are not installed", a.missing)
	return nil
}

func list(heading string, items []string) {
	fmt.Printf("%5d %s\n", len(items), heading)
	for _, item := range items {
		fmt.Println("        " + item)
	}
}

func (a *agreement) compareProgram(ctx context.Context, path string, lines []string) error {
	const mostInstructions, mostTracked = 5_000_000_000, 20_000_000
	program, err := guest.Load(guest.Config{Program: path, Input: syminput.Options{Env: world.DefaultEnv()}})
	if err != nil {
		return err
	}
	box, err := sandbox.New(program.View())
	if err != nil {
		return err
	}
	defer box.Close()
	a.programs++
	for _, line := range lines {
		in := inputFor(append([]string{path}, splitWords(line)...))
		native, err := box.Run(ctx, in, sandbox.Options{})
		if err != nil {
			return err
		}
		model, end := program.RunOn(ctx, in, linux.Options{}, mostInstructions)
		unmarked := model
		unmarked.Consulted = 0
		command := filepath.Base(path) + " " + strings.TrimSpace(line)
		tracked, _ := program.Examine(ctx, in, mostTracked, mostTracked, nil)
		for _, e := range tracked.Errors {
			a.erring = append(a.erring, fmt.Sprintf("%s: %s at %s", command, e.Description, e.Stack[0]))
		}
		switch found := program.Differences(ctx, in, &model, native); {
		case end.Kind == machine.Abandoned:
			a.differing = append(a.differing, command+": "+end.Reason)
		case len(found) > 0:
			a.differing = append(a.differing, command+": natively, "+strings.Join(found, "; "))
		case len(world.Differences(unmarked, native)) > 0:
			a.marked = append(a.marked, fmt.Sprint(command, " ", model.Consulted.Names()))
		default:
			a.exact++
		}
	}
	return ctx.Err()
}
