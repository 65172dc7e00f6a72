package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
)

const (
	fanOut = 4
	// inputSize is enough for a tree of a million functions.
	inputSize = 24
)

// writeTree writes a C program whose functions f0 to f(count-1) form a tree of calls. Each has
// a loop and some branches, and two bytes of standard input for each level choose the way down.
func writeTree(w io.Writer, count int) {
	random := rand.New(rand.NewPCG(1, 1))
	fmt.Fprintf(w, "#include <unistd.h>\nunsigned char input[%d];\nunsigned total;\n", inputSize)
	for f := count - 1; f >= 0; f-- {
		fmt.Fprintf(w, "void f%d(unsigned char *in) {\n", f)
		fmt.Fprintf(w, "  for (int i = 0; i < %d; i++) total = total * %d + i;\n", 2+random.IntN(4), 3+random.IntN(1000))
		fmt.Fprintf(w, "  if (in[0] == %d) return;\n", random.IntN(256))
		first := random.IntN(256 - fanOut)
		for child := 0; child < fanOut && fanOut*f+1+child < count; child++ {
			fmt.Fprintf(w, "  if (in[1] == %d) f%d(in + 2);\n", first+child, fanOut*f+1+child)
		}
		fmt.Fprintf(w, "  if (total & %d) total += %d; else total ^= %d;\n}\n", 1<<random.IntN(8), random.IntN(1000), random.IntN(1000))
	}
	fmt.Fprint(w, "int main(void) {\n  if (read(0, input, sizeof input) == sizeof input) f0(input);\n  return 0;\n}\n")
}

func (b *bench) buildTree(count int) (binary string, err error) {
	source, err := os.Create(filepath.Join(b.Dir, fmt.Sprintf("tree%d.c", count)))
	if err != nil {
		return "", err
	}
	text := bufio.NewWriter(source)
	writeTree(text, count)
	if err := errors.Join(text.Flush(), source.Close()); err != nil {
		return "", err
	}
	return b.Compile(source.Name(), "-O0")
}

func (b *bench) program(ctx context.Context) ([][]string, error) {
	counts := [2]int{3_000, 30_000}
	var graphs, searches [2]command
	for side, count := range counts {
		binary, err := b.buildTree(count)
		if err != nil {
			return nil, err
		}
		graphs[side] = command{"cfg", 1, []string{binary}}
		searches[side] = command{"reach", 1, []string{endless, "--to", fmt.Sprint("f", count-1), "--", binary, "--sym-stdin", fmt.Sprint(inputSize)}}
	}
	rows := [][]string{tenfoldHead("functions")}
	for _, commands := range [][2]command{graphs, searches} {
		name := commands[0].name
		got, err := b.compare(ctx, commands, func(_ int, o outcome) error {
			if name == "reach" && o.Verdict != "reached" {
				return fmt.Errorf("its verdict is %s", o.Verdict)
			}
			return nil
		})
		if err != nil {
			return rows, err
		}
		rows = append(rows, tenfoldRow(name, got, func(side int) string { return fmt.Sprint(counts[side]) }))
	}
	return rows, nil
}
