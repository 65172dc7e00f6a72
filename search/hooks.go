package search

import (
	"errors"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/hooks"
	"github.com/binexec/binexec/search/hooks/script"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/corpus"
)

type (
	// A Hook is a function, with the event at which it runs. Its field Symbolic is how many bytes Path.Symbolic may hand out on one path.
	//
	// The function runs on many paths at once, and often more than once on each. So it must depend on nothing
	// but its Path, change nothing else, and let panics pass. An error that it returns ends the search.
	Hook = hooks.Hook
	// A Path is the path on which a hook runs. Its methods are those of docs/hooks.md, and Int and Text for constants.
	Path = hooks.Path
	// A Value is an integer of 64 bits, which may depend on the input. Its methods are those of docs/hooks.md.
	Value = hooks.Value
	// Bytes are values from 0 to 255.
	Bytes = hooks.Bytes
	// A Shown is the Label and the Value, as text, of one call of Path.Show.
	Shown = testcase.Shown
)

// At returns a hook that runs before an instruction, which is named as a target is.
func At(place string, run func(*Path) error) Hook { return hooks.At(place, run) }

// OnEntry returns a hook that runs when a function is entered.
func OnEntry(function string, run func(*Path) error) Hook { return hooks.OnEntry(function, run) }

// OnReturn returns a hook that runs when a function has returned.
func OnReturn(function string, run func(*Path) error) Hook { return hooks.OnReturn(function, run) }

// OnSyscall returns a hook that runs before a system call, such as "ptrace".
func OnSyscall(name string, run func(*Path) error) Hook { return hooks.OnSyscall(name, run) }

// addIntervention passes on the options that steer or change the paths.
func (o *Options) addIntervention(settings *engine.Options, program *guest.Program) (err error) {
	settings.Avoid, settings.Stubs, settings.Hooks = o.Avoid, o.Stubs, o.Hooks
	if o.Script != "" {
		if settings.Script, err = script.Read(o.Script); err != nil {
			return err
		}
	}
	if len(o.In) == 0 {
		return nil
	}
	given, err := corpus.ReadGiven(o.In, program.Shape(), o.Infer)
	if err != nil {
		return err
	}
	settings.Given, settings.Access = given.Inputs, testcase.AccessOfCopies(o.In)
	return errors.Join(given.PassedOver...)
}
