package repro

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// A survey is what a program asks for that its input lacks: no argument need name a file of settings.
type survey struct {
	Files     []string // in the working directory
	Variables []string
	Moved     []string      // NAME=VALUE of the variables that led to such files, pointing into the working directory
	IsServer  bool          // it cannot go on without a peer
	Elapsed   time.Duration // of one run in the model
}

func (v *survey) moveVariables(in world.Input) world.Input {
	in.Env = slices.Clone(in.Env)
	for _, setting := range v.Moved {
		name, _, _ := strings.Cut(setting, "=")
		if i := slices.IndexFunc(in.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }); i >= 0 {
			in.Env[i] = setting
		}
	}
	return in
}

// mostSought bounds each list of a survey.
const mostSought = 6

// takeSurvey runs the input in the model, and again with each file that it missed, since that may lead to more.
func (p *planner) takeSurvey(ctx context.Context, in world.Input) {
	const surveyShare = 10
	ctx, stop := context.WithTimeout(ctx, p.options.Time/surveyShare)
	defer stop()
	code := p.Program.Code(nil)
	for before := -1; before < len(p.survey.Files) && ctx.Err() == nil; {
		before = len(p.survey.Files)
		provided := in
		for _, name := range p.survey.Files {
			provided = withFile(provided, regular(name, nil))
		}
		for _, name := range p.missedFiles(ctx, code, provided) {
			if len(p.survey.Files) == mostSought {
				break
			}
			if path.IsAbs(name) && !slices.Contains(in.Argv, name) {
				name = p.moveVariableIn(in.Env, name)
				in = p.survey.moveVariables(in)
			}
			if name = path.Clean(name); filepath.IsLocal(name) && !slices.Contains(p.survey.Files, name) {
				p.survey.Files = append(p.survey.Files, name)
			}
		}
	}
}

// moveVariableIn finds a variable that leads to a file outside the guest's world, as HOME may, and
// points it into the working directory. It returns the file's name from then on.
func (p *planner) moveVariableIn(env []string, name string) string {
	for _, entry := range env {
		variable, value, _ := strings.Cut(entry, "=")
		_, exists := p.Program.View().HostPath(value)
		if exists || !path.IsAbs(value) || isLoaderSetting(entry) || !world.Within(name, path.Clean(value)) {
			continue
		}
		if name == value {
			p.survey.Moved = append(p.survey.Moved, variable+"="+path.Base(name))
			return path.Base(name)
		}
		p.survey.Moved = append(p.survey.Moved, variable+"=.")
		return "." + strings.TrimPrefix(name, path.Clean(value))
	}
	return name
}

func (p *planner) missedFiles(ctx context.Context, code *machine.Code, in world.Input) (missed []string) {
	const slice = 1_000_000
	hooks := map[machine.Site][]machine.Hook{}
	for site, hook := range p.Program.VariableHooks(p.noteVariable) {
		hooks[site] = []machine.Hook{hook}
	}
	noteFile := func(_ *machine.Machine, lack world.Lack) {
		if lack.Kind == world.LacksFile {
			missed = append(missed, lack.Name)
		}
	}
	began := time.Now()
	m := machine.New(machine.Config{Code: code, Hooks: hooks})
	state := p.Program.WithShape(syminput.Concrete(in)).Start(m, linux.Options{OnLack: noteFile})
	for ended := false; !ended && ctx.Err() == nil; {
		ended = m.Run(state, slice) == machine.Ended
	}
	p.survey.Elapsed = time.Since(began)
	p.survey.IsServer = p.survey.IsServer || state.OS().(*linux.Kernel).MissesPeer()
	return missed
}

func (p *planner) noteVariable(_ *machine.Machine, name string) {
	if known := p.survey.Variables; !slices.Contains(known, name) && len(known) < mostSought && !isLocaleSetting(name+"=") && !isLoaderSetting(name+"=") {
		p.survey.Variables = append(known, name)
	}
}
