package main

import (
	"bufio"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/cmd/binexec/internal/cfgprint"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/target"
)

func newCFG() *cobra.Command {
	format := newChoice("text", "text", "json", "dot", "svg")
	command := inspecting(&cobra.Command{
		Use:   "cfg [--function F] [--format text|json|dot|svg] PROGRAM",
		Short: "Print the functions and control-flow graph of a program or library",
		Example: `  # List the functions and their blocks
  binexec cfg /usr/bin/cut
  # Draw one function
  binexec cfg --function main --format svg /usr/bin/cut > main.svg`,
	}, func(out io.Writer, graph *cfg.Graph, functions []*cfg.Function) error {
		return cfgprint.Write(out, graph, functions, format.chosen)
	})
	command.Flags().Var(format, "format", "the form of the output")
	return command
}

func newLift() *cobra.Command {
	return inspecting(&cobra.Command{
		Use:     "lift [--function F] PROGRAM",
		Short:   "Print disassembly beside its intermediate representation",
		Example: "  binexec lift --function main /usr/bin/true",
	}, printLifted)
}

// inspecting completes a command that prints some of a file's functions.
func inspecting(command *cobra.Command, show func(io.Writer, *cfg.Graph, []*cfg.Function) error) *cobra.Command {
	name := command.Flags().String("function", "", "only the function `F`: its name, or an address in it")
	command.DisableFlagsInUseLine = true
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one program; write %s", command.UseLine())
		}
		return nil
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		path, err := world.FindProgram(args[0])
		if err != nil {
			return err
		}
		file, err := elffile.Open(path)
		if err != nil {
			return err
		}
		graph := cfg.Recover(file)
		functions := graph.Functions
		if *name != "" {
			if functions, err = target.Functions(graph, *name); err != nil {
				return fmt.Errorf("--function %q: %w", *name, err)
			}
		}
		out := bufio.NewWriter(os.Stdout)
		if err := show(out, graph, functions); err != nil {
			return err
		}
		return out.Flush()
	}
	return command
}

func printLifted(out io.Writer, graph *cfg.Graph, functions []*cfg.Function) error {
	for _, f := range functions {
		line(out, "%#x <%s>:", f.Addr, f.Name())
		for _, b := range f.Blocks {
			code, base, _ := graph.File.Code(b.Addr)
			end := b.Addr + b.Size
			heading := func(addr uint64) string {
				text, _ := lift.Disassemble(code[addr-base:], addr)
				return text
			}
			for addr := b.Addr; addr < end; {
				block := lift.Lift(code, base, addr, lift.Options{
					FlagOp: ir.FlagsExplicit, StopBefore: func(at uint64) bool { return at >= end },
				})
				if _, err := fmt.Fprintln(out, block.Listing(heading)); err != nil {
					return err
				}
				addr = max(block.End, addr+1)
			}
		}
	}
	return nil
}
