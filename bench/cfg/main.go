package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

// A variant is a way to strip a program.
type variant struct {
	name    string
	objcopy []string
	score   score
}

func main() {
	verbose := flag.Bool("v", false, "list every mistake")
	flag.Parse()
	mistakes := io.Discard
	if *verbose {
		mistakes = os.Stdout
	}
	if err := run(flag.Args(), mistakes); err != nil {
		fmt.Fprintln(os.Stderr, "cfg:", err)
		os.Exit(1)
	}
}

func run(programs []string, mistakes io.Writer) (err error) {
	if len(programs) == 0 {
		if programs, err = coreutils(); err != nil {
			return err
		}
	}
	scratch, err := os.MkdirTemp("", "bench-cfg")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	variants := []*variant{
		{name: "stripped", objcopy: []string{"--strip-all"}},
		{name: "no .eh_frame", objcopy: []string{"--strip-all", "-R", ".eh_frame", "-R", ".eh_frame_hdr"}},
	}
	for _, program := range programs {
		if err := measure(program, filepath.Join(scratch, "stripped"), variants, mistakes); err != nil {
			return err
		}
	}
	printScores(len(programs), variants)
	for _, path := range []string{"/usr/bin/ls", "/lib/x86_64-linux-gnu/libc.so.6"} {
		printTime(path)
	}
	return nil
}

func coreutils() ([]string, error) {
	dir, err := rig.Coreutils()
	if err != nil {
		return nil, err
	}
	return filepath.Glob(filepath.Join(dir, "*"))
}

func measure(program, copyPath string, variants []*variant, mistakes io.Writer) error {
	want, err := readTruth(program)
	if err != nil {
		return err
	}
	for _, v := range variants {
		if err := rig.Command("objcopy", append(slices.Clone(v.objcopy), program, copyPath)...); err != nil {
			return err
		}
		file, err := elffile.Open(copyPath)
		if err != nil {
			return err
		}
		v.score.add(want, cfg.Recover(file), func(format string, args ...any) {
			fmt.Fprintf(mistakes, "%s (%s): %s\n", filepath.Base(program), v.name, fmt.Sprintf(format, args...))
		})
	}
	return nil
}

func printScores(programs int, variants []*variant) {
	share := func(part, whole int) string {
		return fmt.Sprintf("%d of %d (%.2f%%)", part, whole, 100*float64(part)/float64(max(whole, 1)))
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d programs\tfunctions found\tinvented\ttables exact\tof those, unchecked\tmain found\n", programs)
	for _, v := range variants {
		s := v.score
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%d\n", v.name, share(s.found, s.functions),
			share(s.invented, s.found+s.invented), share(s.exact, s.tables), s.unchecked, s.mains)
	}
	w.Flush()
}

// printTime prints the median time to read a file and recover its graph.
func printTime(path string) {
	var times []time.Duration
	var g *cfg.Graph
	for range 5 {
		start := time.Now()
		file, err := elffile.Open(path)
		if err != nil {
			fmt.Println(err)
			return
		}
		g = cfg.Recover(file)
		times = append(times, time.Since(start))
	}
	fmt.Printf("%s: %v for %d functions, %d blocks\n", path, rig.Median(times).Round(time.Millisecond), len(g.Functions), len(g.Blocks))
}
