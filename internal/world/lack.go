package world

import (
	"path"
	"slices"
	"strings"
)

// A Lack is something that the program asked for, and that the stated input does not have.
type Lack struct {
	Kind LackKind
	Name string // of a variable or file, as the program spelt it; of a terminal, its stream
}

// A LackKind says what a program asked for.
type LackKind string

// The kinds.
const (
	LacksVariable LackKind = "variable"
	LacksFile     LackKind = "file"
	LacksTerminal LackKind = "terminal"
	LacksStdin    LackKind = "standard-input"
)

// Option returns the words of a command line that would supply what is lacking. N stands for a size.
func (l Lack) Option() []string {
	name := strings.TrimPrefix(path.Clean(l.Name), WorkDir+"/")
	switch {
	case l.Kind == LacksVariable:
		return []string{"--sym-env", l.Name + ":N"}
	case l.Kind == LacksTerminal && l.Name == StreamName(0):
		return []string{"--sym-stdin", "N", "--sym-stdout"}
	case l.Kind == LacksTerminal:
		return []string{"--sym-stdout"}
	case l.Kind == LacksStdin:
		return []string{"--sym-stdin", "N"}
	case path.IsAbs(name):
		return []string{"--mount", path.Dir(name)}
	}
	return []string{"--sym-file", name + ":N"}
}

// AddLacks adds those to a list that are new, up to a few of each kind.
func AddLacks(list []Lack, more ...Lack) []Lack {
	const mostOfAKind = 16
	for _, lack := range more {
		alike := 0
		for _, other := range list {
			if other.Kind == lack.Kind {
				alike++
			}
		}
		if alike < mostOfAKind && !slices.Contains(list, lack) {
			list = append(slices.Clip(list), lack)
		}
	}
	return list
}
