package testcase

import (
	"fmt"
	"strings"

	"github.com/binexec/binexec/posixmodel/shellword"
)

// DeadFile lists the dead code for a reader. Only a search that tried every path writes it.
const DeadFile = "dead-code.txt"

// A DeadFunction is a function of which no input of a search's shape runs all.
type DeadFunction struct {
	Function string      `json:"function"`
	Address  string      `json:"address"`
	Whole    bool        `json:"whole"` // none of it runs
	Blocks   int         `json:"blocks"`
	Ranges   []DeadRange `json:"ranges"`
	// Lines are the source lines of that code which never run; of PartLines some other code does.
	Lines     []LineRange `json:"lines,omitempty"`
	PartLines []LineRange `json:"part_lines,omitempty"`
}

// A DeadRange is a run of blocks, at its address as objdump prints it.
type DeadRange struct {
	Address string `json:"address"`
	Size    uint64 `json:"size"`
}

// A LineRange is the lines of a file from First to Last inclusive.
type LineRange struct {
	File  string `json:"file"`
	First int    `json:"first"`
	Last  int    `json:"last"`
}

// Describe sums the function up in a line, with at most so many places of a kind. It shows each file as name does.
func (f *DeadFunction) Describe(most int, name func(file string) string) string {
	text := f.Function + ": all of it"
	if !f.Whole {
		text = fmt.Sprintf("%s: %d %s", f.Function, f.Blocks, map[bool]string{true: "block", false: "blocks"}[f.Blocks == 1])
	}
	list := func(heading string, places []string) {
		if len(places) > most {
			places = append(places[:most:most], "...")
		}
		if len(places) > 0 {
			text += heading + strings.Join(places, ", ")
		}
	}
	list("; ", spellLines(f.Lines, name))
	list("; part of ", spellLines(f.PartLines, name))
	if len(f.Lines)+len(f.PartLines) == 0 {
		var addresses []string
		for _, r := range f.Ranges {
			addresses = append(addresses, r.Address)
		}
		list("; at ", addresses)
	}
	return text
}

func spellLines(ranges []LineRange, name func(string) string) (places []string) {
	for i, r := range ranges {
		place := fmt.Sprint(r.First)
		if r.Last > r.First {
			place += fmt.Sprint("-", r.Last)
		}
		if i == 0 || r.File != ranges[i-1].File {
			place = name(r.File) + ":" + place
		}
		places = append(places, place)
	}
	return places
}

// WriteDead stores DeadFile.
func (s *Store) WriteDead(functions []DeadFunction) error {
	var text []byte
	for _, f := range functions {
		heading := f.Describe(f.Blocks+len(f.Lines)+len(f.PartLines), func(file string) string { return file })
		text = fmt.Appendln(text, shellword.Printable([]byte(heading)))
		for _, r := range f.Ranges {
			text = fmt.Appendf(text, "    %s  %d bytes\n", r.Address, r.Size)
		}
	}
	return s.WriteFile(DeadFile, text)
}
