package rig

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// Main parses the flags and runs a benchmark, whose context ends at an interrupt. It exits on an error.
func Main(name string, run func(context.Context) error) {
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("%s: unexpected argument %q; -help lists the flags", name, flag.Arg(0))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
}

// Flags are those that most benchmarks have.
type Flags struct {
	Built    string // for New
	Parallel int
}

// Register adds the flags to the command line.
func (f *Flags) Register() {
	flag.StringVar(&f.Built, "binexec", "", "measure this `file` instead of a fresh build")
	flag.IntVar(&f.Parallel, "parallel", 1, "make `N` runs side by side, each on its own core")
}

// Cores returns a core for each run that is made side by side.
func (f Flags) Cores() ([]Core, error) { return FirstCores("-parallel", f.Parallel) }

// Split returns the items of a list with commas, each once.
func Split(list string) (items []string) {
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// Pick returns what a flag's list names, in the order of the list.
func Pick[T any](flag, list string, known []T, nameOf func(T) string) (picked []T, err error) {
	var names []string
	for _, item := range known {
		names = append(names, nameOf(item))
	}
	for _, name := range Split(list) {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("%s: %q is none of %s", flag, name, strings.Join(names, ", "))
		}
		picked = append(picked, known[i])
	}
	return picked, nil
}
