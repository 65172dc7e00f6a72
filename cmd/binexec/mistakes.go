package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/shellword"
	"github.com/binexec/binexec/internal/suggest"
	"github.com/binexec/binexec/internal/world"
)

// symbolicWords are those of inputHelp.
func symbolicWords() []string {
	return []string{"--sym-arg", "--sym-args", "--sym-files", "--sym-stdin", "--sym-stdout", "--max-fail"}
}

// isSymbolicWord takes one dash too, as KLEE does.
func isSymbolicWord(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return slices.Contains(symbolicWords(), name) || slices.Contains(symbolicWords(), "-"+name)
}

// flagIn returns the flag that a word such as --time=5 or -j2 sets, or nil, and whether the value is the next word.
func flagIn(command *cobra.Command, word string) (flag *pflag.Flag, takesNext bool) {
	name, _, hasValue := strings.Cut(word, "=")
	if long, ok := strings.CutPrefix(name, "--"); ok {
		flag = command.Flags().Lookup(long)
	} else if len(word) > 1 && word[0] == '-' {
		flag, hasValue = command.Flags().ShorthandLookup(word[1:2]), len(word) > 2
	}
	return flag, flag != nil && !hasValue && flag.NoOptDefVal == ""
}

// proofread looks at the options before they are parsed, which would read -out as -o ut. It also
// expands the ~ of --out=~/x, in place, as shells do not.
func proofread(command *cobra.Command, args []string) error {
	for i := 0; i < len(args) && command.HasParent(); i++ {
		name, value, _ := strings.Cut(args[i], "=")
		switch {
		case strings.IndexAny(name, "–—−") == 0:
			return fmt.Errorf("%q starts with a typographic dash; type -- in its place", args[i])
		case name == "--" || !strings.HasPrefix(name, "-"):
			return nil
		case command.Flags().Lookup(name[1:]) != nil || name == "-help":
			return fmt.Errorf("%s needs two dashes; did you mean %q?", name, "-"+name)
		case isSymbolicWord(name) && strings.Contains(command.Long, inputHelp):
			return fmt.Errorf("%s goes after the program, among its arguments; write %s", name, command.UseLine())
		}
		if flag, takesNext := flagIn(command, args[i]); takesNext {
			i++
		} else if flag != nil && strings.HasPrefix(value, "~/") && takesPath(flag) {
			args[i] = name + "=" + shellword.ExpandHome(value)
		}
	}
	return nil
}

func takesPath(flag *pflag.Flag) bool {
	placeholder, _ := pflag.UnquoteUsage(flag)
	return slices.Contains([]string{"FILE", "DIR", "SYNCDIR", "OTHER"}, placeholder)
}

// refuseUnknownCommands makes a mistyped name an error, at every level.
func refuseUnknownCommands(parent *cobra.Command) {
	if !parent.HasSubCommands() {
		return
	}
	parent.Args, parent.RunE = knownCommand, func(*cobra.Command, []string) error { return parent.Help() }
	parent.Flags().SetInterspersed(false) // so that the name is blamed, and not the flags after it
	for _, command := range parent.Commands() {
		refuseUnknownCommands(command)
	}
}

// knownCommand refuses the words that are left over when no command has their name.
func knownCommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	synonyms := map[string]string{"fuzz": "seeds", "corpus": "seeds", "test": "cover", "core": "repro", "disasm": "lift", "version": "--version"}
	hint := suggest.Hint(cmp.Or(synonyms[args[0]], args[0]), append(commandNames(parent), "help", "--version"))
	return fmt.Errorf("unknown command %q%s", args[0], cmp.Or(hint, "; the commands are "+strings.Join(commandNames(parent), ", ")))
}

func explainFlagError(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	name := cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName())
	var names []string
	for _, f := range visibleFlags(command) {
		names = append(names, "--"+f.Name)
	}
	if strings.Contains(command.Long, inputHelp) {
		names = append(names, symbolicWords()...)
	}
	// What other tools call them.
	synonyms := map[string]string{"target": "to", "threads": "jobs", "search": "strategy", "output-dir": "out", "input": "in", "i": "in", "t": "time"}
	hint := suggest.Hint(cmp.Or(synonyms[name], name), names)
	var owners []string
	for _, other := range documented(command.Root()) {
		if other.Flags().Lookup(name) != nil {
			owners = append(owners, other.Name())
		}
	}
	if len(owners) > 0 {
		return fmt.Errorf("%w is not for %s, only for %s%s", err, command.Name(), strings.Join(owners, ", "), hint)
	}
	return fmt.Errorf("%w%s", err, cmp.Or(hint, "; "+command.CommandPath()+" --help lists the options"))
}

// needsProgram checks a command line that ends in PROGRAM ARG...
func needsProgram(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("no program given; write %s", command.UseLine())
	}
	if _, err := world.FindProgram(args[0]); err != nil && command.ArgsLenAtDash() < 0 && slices.Contains(args, "--") {
		return strayWord(command, args[0])
	}
	return nil
}

func strayWord(command *cobra.Command, word string) error {
	return fmt.Errorf("%q stands before --, where only options go; write %s, and quote a value that has spaces", word, command.UseLine())
}

// needsSearchedProgram is needsProgram for a search. Without a --, a word after the program that could be ours is ambiguous.
func needsSearchedProgram(command *cobra.Command, args []string) error {
	if err := needsProgram(command, args); err != nil || command.ArgsLenAtDash() >= 0 {
		return err
	}
	words := ownWords(args)
	if len(words) < len(args)-1 && !slices.ContainsFunc(words, isSymbolicWord) {
		return strayWord(command, args[0])
	}
	for _, word := range words {
		if flag, _ := flagIn(command, word); flag != nil && flag.Name != "charset" {
			return fmt.Errorf("%s may be for binexec or for %s; put binexec's options first, then --, then the program and its arguments", word, args[0])
		}
	}
	return nil
}

// ownWords returns the words after the program, as far as a second --.
func ownWords(args []string) []string {
	if end := slices.Index(args, "--"); end > 0 {
		args = args[:end]
	}
	return args[min(len(args), 1):]
}

// noteArguments names the concrete arguments that may not do what the user expects. They may be meant, so the search goes on.
func noteArguments(out io.Writer, command *cobra.Command, args []string, program *guest.Program) {
	words := ownWords(args)
	for _, word := range program.Shape().FixedArguments() {
		if !slices.Contains(words, word) {
			continue
		}
		name, _, _ := strings.Cut(word, "=")
		flag, _ := flagIn(command, word)
		meant := suggest.Misspelt(name, symbolicWords())
		switch {
		case flag != nil && flag.Name != "help" && strings.HasPrefix(word, "--"):
			line(out, "note: %s goes to the program; as an option of binexec it would stand before --", word)
		case meant != "" && strings.HasPrefix(word, "-"):
			line(out, "note: %s goes to the program as it is; did you mean %q?", word, meant)
		default:
			if remedy := wayToShow(word, program); remedy != "" {
				line(out, "note: the program cannot see your %s, since it runs in a world of its own; %s", word, remedy)
			}
		}
	}
}

// wayToShow says how to give the guest a file of the host's that it lacks, or returns "".
func wayToShow(path string, program *guest.Program) string {
	info, err := os.Stat(path)
	_, isShown := program.View().HostPath(path)
	switch {
	case err != nil || !info.Mode().IsRegular() || slices.Contains(program.Shape().FileNames(), filepath.Clean(path)):
		return ""
	case filepath.IsLocal(path):
		return "add --file " + shellword.Quote(path+"="+path)
	case !filepath.IsAbs(path):
		return "name it by its full path, and add --mount with its directory"
	case isShown || world.Within(path, "/proc"):
		return ""
	}
	return "add --mount " + shellword.Quote(filepath.Dir(path))
}
