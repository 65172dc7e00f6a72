package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// The tools.
const (
	ours    = "binexec"
	release = "release"
	afl     = "afl"
)

type bench struct {
	rig.Contest
	listings string
}

func main() {
	var b bench
	b.Register(time.Minute, ours+","+release+","+afl)
	flag.StringVar(&b.listings, "listings", "", "leave the annotated source, NAME.TOOL.gcov, in this `directory`")
	rig.Main("programs", b.run)
}

func (b *bench) run(ctx context.Context) error {
	rows, err := rig.Compete(ctx, &b.Contest, "programs", programs(), (*program).build, b.tools())
	if len(rows) == 0 {
		return err
	}
	fmt.Printf("\nAfter %v:\n\n", b.Limit)
	printTable(os.Stdout, rows)
	return errors.Join(err, b.writeListings(rows))
}

func (b *bench) writeListings(rows []row) error {
	if b.listings == "" {
		return nil
	}
	err := os.MkdirAll(b.listings, 0o755)
	for _, r := range rows {
		for tool, result := range r.Results {
			if err == nil && result.Lines.Listing != "" {
				err = os.WriteFile(filepath.Join(b.listings, r.Name+"."+tool+".gcov"), []byte(result.Lines.Listing), 0o644)
			}
		}
	}
	return err
}
