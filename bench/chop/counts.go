package main

import (
	"fmt"

	"github.com/binexec/binexec/search/testcase"
)

// chopHeads names the columns of chopCells.
func chopHeads() []string { return []string{"snapshots", "recoveries", "slices", "slice size"} }

func chopCells(s *testcase.Summary) []string {
	c, size := s.Chop, ""
	if c.Slices > 0 {
		size = fmt.Sprint(c.SliceInstructions, " of ", c.WholeInstructions)
	}
	return []string{fmt.Sprint(c.Snapshots), fmt.Sprint(c.Recoveries), fmt.Sprint(c.Slices), size}
}
