package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/binexec/binexec/cmd/binexec/internal/roff"
)

// newManual is for packaging, and so is hidden.
func newManual() *cobra.Command {
	return &cobra.Command{
		Use:     "manual DIR",
		Short:   "Write a man page for binexec and for each command",
		Example: "  binexec manual /usr/local/share/man/man1",
		Args:    cobra.ExactArgs(1),
		Hidden:  true,
		RunE:    func(command *cobra.Command, args []string) error { return writeManual(command.Root(), args[0]) },
	}
}

func writeManual(root *cobra.Command, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, command := range append(documented(root), root) {
		if err := os.WriteFile(filepath.Join(dir, pageName(command)+".1"), manPage(command), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func documented(root *cobra.Command) (commands []*cobra.Command) {
	for _, command := range root.Commands() {
		if command.IsAvailableCommand() {
			commands = append(commands, command)
		}
	}
	return commands
}

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

func manPage(command *cobra.Command) []byte {
	page := roff.New(pageName(command), command.Short, "binexec "+release)
	page.Section("SYNOPSIS")
	commands := []*cobra.Command{command}
	if !command.HasParent() {
		commands = documented(command)
	}
	for _, c := range commands {
		page.Synopsis(c.CommandPath(), strings.TrimPrefix(c.Use, c.Name()))
	}
	page.Section("DESCRIPTION")
	if command.Long == "" {
		page.Help(command.Short + ".")
	}
	page.Help(command.Long)
	if !command.HasParent() {
		page.Section("COMMANDS")
		for _, g := range arrange(documented(command), (*cobra.Command).Name, commandSections(), "More commands") {
			page.Subsection(g.title)
			for _, c := range g.items {
				page.Definition(pageName(c)+"(1)", c.Short)
			}
		}
	}
	page.Section("OPTIONS")
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	groups := flagGroups(command)
	for _, g := range groups {
		if len(groups) > 1 {
			page.Subsection(g.title)
		}
		for _, f := range g.items {
			page.Definition(describeOption(f))
		}
	}
	page.Section("EXAMPLES")
	page.Examples(command.Example)
	page.Section("SEE ALSO")
	if command.HasParent() {
		page.Help("binexec(1)")
	}
	page.Help("The full manual starts at README.md, in /usr/share/doc/binexec or /usr/local/share/doc/binexec.")
	return page.Bytes()
}

func describeOption(f *pflag.Flag) (term, meaning string) {
	placeholder, meaning := pflag.UnquoteUsage(f)
	if _, isChoice := f.Value.(chooser); !isChoice {
		placeholder = strings.ToUpper(placeholder)
	}
	if term = strings.TrimSpace("--" + f.Name + " " + placeholder); f.Shorthand != "" {
		term = "-" + f.Shorthand + ", " + term
	}
	switch f.DefValue {
	case "", "0", "false", "[]":
		return term, meaning
	}
	return term, fmt.Sprintf("%s (default %s)", meaning, f.DefValue)
}
