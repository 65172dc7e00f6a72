// Package randprog writes seeded random C programs, on which a clever search can be held against a plain one.
//
// A program ends on every input, and has few enough paths to try them all. Apart from its deliberate
// crashes, and the writes of the seeds from FirstStraying on, its behaviour is defined, so it is the same under
// every compiler and optimisation.
package randprog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// InputSize is how many bytes of standard input a program may read.
const InputSize = 4

// InputBits are the bits of each input byte on which a program's behaviour can depend, below FirstStraying.
const InputBits = 0x83

// A Program is one of the many that a binary holds. The first argument chooses among them.
type Program struct {
	Seed uint64
	// Marks are functions that do nothing, to serve as targets. Some cannot be reached.
	Marks []string
	// Helpers are the functions that compute. They may write to globals and through pointers, print and exit.
	Helpers []string
	// Outcomes are exits, signals and outputs, as --to spells them, that the program may or may not come to.
	Outcomes []string

	lines []line
}

type line struct {
	text string
	span int // the lines of the statement that starts here, or zero if the program cannot do without it
}

// Range returns the programs of count consecutive seeds.
func Range(first uint64, count int) []*Program {
	programs := make([]*Program, count)
	for i := range programs {
		programs[i] = Generate(first + uint64(i))
	}
	return programs
}

// Prefix starts the name of each function and global of the program.
func (p *Program) Prefix() string { return fmt.Sprintf("p%d_", p.Seed) }

// Argument is the first argument that makes a binary run this program.
func (p *Program) Argument() string { return strconv.FormatUint(p.Seed, 10) }

// Words are what follows the binary on binexec's command line.
func (p *Program) Words() []string {
	return []string{p.Argument(), "--sym-stdin", strconv.Itoa(InputSize)}
}

const prelude = `#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define MARK(name) __attribute__((noipa, noinline)) void name(void) { __asm__ volatile(""); }
#define APART __attribute__((noinline))
struct record { unsigned a; unsigned char b, c; unsigned short d; unsigned v[4]; };
struct node { struct node *next; unsigned value; };
`

// Source returns a C file that holds the programs. Compile it with -w.
func Source(programs ...*Program) string {
	var text strings.Builder
	text.WriteString(prelude)
	for _, p := range programs {
		text.WriteString("\n")
		for _, l := range p.lines {
			text.WriteString(strings.ReplaceAll(l.text, "$", p.Prefix()) + "\n")
		}
	}
	text.WriteString("\nint main(int argc, char **argv) {\n\tswitch (argc > 1 ? strtoul(argv[1], 0, 10) : -1) {\n")
	for _, p := range programs {
		fmt.Fprintf(&text, "\tcase %dul: return %smain();\n", p.Seed, p.Prefix())
	}
	text.WriteString("\t}\n\treturn 100;\n}\n")
	return text.String()
}

// Shrink removes statements for as long as the program still fails.
func (p *Program) Shrink(fails func(*Program) bool) *Program {
	for before := 0; before != len(p.lines); {
		before = len(p.lines)
		for i := 0; i < len(p.lines); i++ {
			if p.lines[i].span == 0 {
				continue
			}
			if smaller := p.without(i); fails(smaller) {
				p = smaller
				i--
			}
		}
	}
	return p
}

// without returns a copy that lacks the statement at a line.
func (p *Program) without(start int) *Program {
	smaller, span := *p, p.lines[start].span
	smaller.lines = slices.Delete(slices.Clone(p.lines), start, start+span)
	for i := range start {
		if i+smaller.lines[i].span > start {
			smaller.lines[i].span -= span
		}
	}
	return &smaller
}
