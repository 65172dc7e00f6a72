package rig

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed klee.tsv
var kleeTable string

// A KLEEResult is what KLEE did on one program of coreutils.
type KLEEResult struct {
	Program      string
	Percent      float64
	Lines, Paths int
	// IsHeldOut marks the third of the programs on which nothing is tuned.
	IsHeldOut bool
}

// KLEEResults returns the rows of klee.tsv.
func KLEEResults() (results []KLEEResult, err error) {
	for line := range strings.Lines(kleeTable) {
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "program\t") {
			continue
		}
		r := KLEEResult{IsHeldOut: len(results)%3 == 2}
		if _, err := fmt.Sscan(line, &r.Program, &r.Percent, &r.Lines, &r.Paths); err != nil {
			return nil, fmt.Errorf("klee.tsv: %q: %w", line, err)
		}
		results = append(results, r)
	}
	return results, nil
}
