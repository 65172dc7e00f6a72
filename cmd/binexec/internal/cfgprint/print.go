// Package cfgprint writes control-flow graphs as text, JSON, DOT and SVG.
package cfgprint

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/lift"
)

// Write prints functions in a format: text, json, dot or svg. One function is shown
// with its instructions. For any other number, dot and svg draw the call graph.
func Write(w io.Writer, g *cfg.Graph, functions []*cfg.Function, format string) error {
	switch format {
	case "text":
		return buffered(w, func(w io.Writer) { writeText(w, g, functions) })
	case "json":
		return writeJSON(w, functions)
	case "dot":
		return buffered(w, draw(g, functions).writeDOT)
	case "svg":
		return buffered(w, draw(g, functions).writeSVG)
	}
	return fmt.Errorf("unknown format %q; use text, json, dot or svg", format)
}

// buffered returns the first error that write meets.
func buffered(w io.Writer, write func(io.Writer)) error {
	buffer := bufio.NewWriter(w)
	write(buffer)
	return buffer.Flush()
}

func address(addr uint64) string { return fmt.Sprintf("%#x", addr) }

// printable escapes what would act on a terminal or be invalid in XML.
func printable(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return name
	}
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}

// calleeName is the same for a library function whether the call goes through the PLT or the GOT.
func calleeName(b *cfg.Block) string {
	switch {
	case b.Import != "":
		return debuginfo.Demangle(b.Import)
	case b.Callee != nil:
		return b.Callee.Name()
	}
	return ""
}

func calls(f *cfg.Function) []string {
	names := []string{}
	for _, b := range f.Blocks {
		if name := calleeName(b); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func successors(b *cfg.Block) []string {
	addrs := []string{}
	for _, next := range b.Succs {
		addrs = append(addrs, address(next.Addr))
	}
	return addrs
}

// Disassembly returns a line for each instruction of b.
func Disassembly(g *cfg.Graph, b *cfg.Block) (lines []string) {
	code, _ := g.File.Bytes(b.Addr, b.Size)
	for _, addr := range g.Instructions(b) {
		text, _ := lift.Disassemble(code[min(addr-b.Addr, uint64(len(code))):], addr)
		if name := calleeName(b); name != "" && addr == b.Last {
			text += " <" + printable(name) + ">"
		}
		lines = append(lines, fmt.Sprintf("%x  %s", addr, text))
	}
	return lines
}

func writeText(w io.Writer, g *cfg.Graph, functions []*cfg.Function) {
	for n, f := range functions {
		if n > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s at %#x", printable(f.Name()), f.Addr)
		if !f.Returns {
			fmt.Fprint(w, ", never returns")
		}
		if f.AddressTaken {
			fmt.Fprint(w, ", address taken")
		}
		fmt.Fprintln(w)
		for _, b := range f.Blocks {
			fmt.Fprintf(w, "  %#x  %s\n", b.Addr, ending(b))
			if len(functions) == 1 {
				fmt.Fprintf(w, "      %s\n", strings.Join(Disassembly(g, b), "\n      "))
			}
		}
	}
}

// ending says how control leaves b.
func ending(b *cfg.Block) string {
	words := []string{b.Kind.String()}
	if name := calleeName(b); name != "" {
		words = append(words, printable(name))
	}
	if b.Unresolved {
		words = append(words, "(unresolved)")
	}
	if len(b.Succs) > 0 {
		words = append(append(words, "->"), successors(b)...)
	}
	if b.LandingPad != nil {
		words = append(words, "(landing pad)")
	}
	return strings.Join(words, " ")
}

type jsonFunction struct {
	Name    string      `json:"name"`
	Address string      `json:"address"`
	Returns bool        `json:"returns"`
	Calls   []string    `json:"calls"`
	Blocks  []jsonBlock `json:"blocks"`
}

type jsonBlock struct {
	Address    string   `json:"address"`
	Size       uint64   `json:"size"`
	Successors []string `json:"successors"`
}

func writeJSON(w io.Writer, functions []*cfg.Function) error {
	list := []jsonFunction{}
	for _, f := range functions {
		entry := jsonFunction{Name: f.Name(), Address: address(f.Addr), Returns: f.Returns, Calls: calls(f)}
		for _, b := range f.Blocks {
			entry.Blocks = append(entry.Blocks, jsonBlock{address(b.Addr), b.Size, successors(b)})
		}
		list = append(list, entry)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string]any{"functions": list})
}
