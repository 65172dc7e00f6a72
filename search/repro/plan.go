package repro

import (
	"fmt"
	"slices"
	"syscall"

	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// A round is one size of the growing shapes.
type round struct {
	data, argument int // bytes in each
	arguments      int // how many, if none is known
	turns          float64
	utf8           bool
}

// turn is the part of the whole time that the shortest stage gets at first.
const turn = 1.0 / 40

type stageList struct {
	*planner
	stages []stage
	err    error
}

// planStages returns the shapes around an input, smallest first.
func (p *planner) planStages(start world.Input) ([]stage, error) {
	l := &stageList{planner: p}
	l.add("the input's data", 2, start, syminput.Freedom{Stdin: true, Files: regularFiles(start)})
	if p.options.Cluster == nil {
		l.stages = append(l.stages, p.inferredStage(start))
	}
	start.HasPeer = start.HasPeer || p.survey.IsServer
	start, files := l.openFiles(start)
	for i, r := range []round{{8, 4, 2, 1, false}, {32, 10, 3, 3, true}, {256, 24, 3, 6, false}, {1024, 80, 2, 3, true}, {8192, 300, 2, 2, false}} {
		l.addRound(r, start, files)
		if texts := p.texts(); i < min(2, len(texts)) {
			l.addText(texts[i], start)
		}
	}
	if len(l.stages) == 0 {
		return nil, l.err
	}
	return l.stages, nil
}

// add leaves out a shape that is too large, which need not rule out the others.
func (l *stageList) add(name string, turns float64, in world.Input, free syminput.Freedom) {
	free.Charset = l.config.Guest.Input.Charset
	r := recipe{Start: &in, Free: &free}
	if shape, err := r.around(); err != nil {
		l.err = err
	} else if shape.Size() > 0 {
		l.stages = append(l.stages, stage{name: name, recipe: r, share: turns * turn})
	}
}

// openFiles returns the files to make symbolic: the input's, those that it lacks, and one that nothing names.
func (l *stageList) openFiles(in world.Input) (world.Input, []string) {
	files := append(regularFiles(in), unusedName(in))
	for _, word := range l.namedFiles(in) {
		in = l.moveIn(in, word)
		// Two words may have one local name, or one may be the other's directory.
		if name := localName(word); !slices.ContainsFunc(files, func(f string) bool { return world.Within(f, name) || world.Within(name, f) }) {
			files = append(files, name)
		}
	}
	return in, files
}

func (l *stageList) addRound(r round, in world.Input, files []string) {
	locale := ""
	if r.utf8 && l.mayNeedUTF8(in) {
		in, locale = withUTF8(in), " in UTF-8"
	}
	in.Stdin = in.Stdin[:min(len(in.Stdin), r.data)]
	free := syminput.Freedom{Stdin: true, StdinSize: r.data, Files: files, FileSize: r.data, ArgumentSize: r.argument}
	l.add(fmt.Sprintf("%d bytes of data%s", r.data, locale), r.turns, in, free)

	free.StdinMayEnd = true
	name, turns := fmt.Sprintf("up to %d bytes of data%s", r.data, locale), 1.0
	if !l.keepsArguments() {
		name, free.Arguments, free.ExtraArguments = fmt.Sprintf("%s with arguments of %d", name, r.argument), true, 1
		if !l.holdsCommand() {
			free.ExtraArguments, turns = r.arguments, 4
		}
	}
	l.add(name, turns, in, free)

	if !l.holdsEnvironment() {
		free.Variables = slices.DeleteFunc(slices.Clone(l.survey.Variables), func(name string) bool { return hasVariable(in.Env, name) })
	}
	if len(free.Variables) > 0 {
		l.add(name+" and variables", 1, in, free)
	}
}

// addText starts from a text in the core's memory, wherever data is lacking.
func (l *stageList) addText(text []byte, in world.Input) {
	if len(in.Stdin) == 0 {
		in.Stdin = text
	}
	for _, word := range l.namedFiles(in) {
		in = withFile(in, regular(localName(word), text))
	}
	l.add("texts from the core's memory", 1, in, syminput.Freedom{Stdin: true, Files: regularFiles(in)})
}

func regularFiles(in world.Input) (names []string) {
	for _, f := range in.Files {
		if f.Type() == syscall.S_IFREG {
			names = append(names, f.Path)
		}
	}
	return names
}
