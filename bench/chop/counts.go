package main

import (
	"fmt"

	"github.com/binexec/binexec/internal/casestore"
)

// chopHeads names the columns of chopCells.
func chopHeads() []string { return []string{"snapshots", "recoveries"} }

func chopCells(s *casestore.Summary) []string {
	return []string{fmt.Sprint(s.Chop.Snapshots), fmt.Sprint(s.Chop.Recoveries)}
}
