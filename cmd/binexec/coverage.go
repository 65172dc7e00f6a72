package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/testcase"
)

// printModules names the modules that do the work, unless that is the program alone.
func printModules(out io.Writer, program *guest.Program, s *testcase.Summary) {
	working := s.Modules.Working(program.Main().Name)
	if len(working) == 0 || len(working) == 1 && working[0].Name == program.Main().Name {
		return
	}
	slices.SortStableFunc(working, func(a, b testcase.Module) int { return b.Instructions - a.Instructions })
	var parts []string
	for _, m := range working {
		if m.Total == 0 {
			parts = append(parts, fmt.Sprintf("%s of %s", plural(m.Instructions, "instruction"), m.Name))
		} else {
			parts = append(parts, fmt.Sprintf("%d of %d blocks of %s", m.Covered, m.Total, m.Name))
		}
	}
	line(out, "Covered %s.", strings.Join(parts, ", "))
}

func printBlockers(out io.Writer, blockers []testcase.Blocker) {
	const most = 3
	if len(blockers) > 0 {
		line(out, "The most uncovered code lies behind these branches:")
	}
	for _, b := range blockers[:min(len(blockers), most)] {
		text := fmt.Sprintf("%9d blocks  %s", b.Blocks, strings.TrimSpace(b.Place+" "+b.Line))
		if explanation := b.Explanation(); explanation != "" {
			text += ": " + explanation
		}
		line(out, "%s", text)
	}
}
