// Package techniques lists the parts that a search is made of. A new technique is a package that imports
// the engine, and a line in [All]. explorer_test.go has a worked example.
package techniques

import (
	"context"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/concolic"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/internal/directed"
	"github.com/binexec/binexec/search/internal/fuzzing"
	"github.com/binexec/binexec/search/internal/redundant"
	"github.com/binexec/binexec/search/internal/suite"
)

// A Technique has a name, by which a benchmark can leave it out.
type Technique struct {
	Name string
	Join engine.Maker
}

// List returns the techniques, in the order in which they join a search and filter its states.
// Each looks at the options to see whether it is wanted.
func List() []Technique {
	return []Technique{
		{"backward", directed.Join}, // Ma, Phang, Foster and Hicks: directed symbolic execution
		{"forward", engine.Forward}, // makes the strategy, which later parts may wrap
		{"mutants", fuzzing.Join},
		{"limits", fuzzing.JoinSeeker},
		{"concolic", concolic.Join},
		{"suite", suite.Join},
		{"likely redundant", redundant.JoinHeuristic}, // holds back states that only seem redundant
		{"chopping", chopped.Join},                    // Trabish, Mattavelli, Rinetzky and Cadar: chopped symbolic execution
		{"pruning", redundant.Join},                   // Bugrara and Engler: redundant state detection
	}
}

// All returns the makers of List.
func All() (makers []engine.Maker) {
	for _, t := range List() {
		makers = append(makers, t.Join)
	}
	return makers
}

// Seeds returns the parts of a search that makes a fuzzer's corpus.
func Seeds(seeder *concolic.Seeder) []engine.Maker {
	return []engine.Maker{seeder.Join, fuzzing.JoinStream(seeder), fuzzing.JoinStreamSeeker(seeder)}
}

// Values of engine.Options.
const (
	PruneOff             = redundant.Off
	PruneOn              = redundant.On
	PruneAuto            = redundant.Auto
	SkipAuto             = chopped.SkipAuto
	SkipNone             = chopped.SkipNone
	DefaultRecoveryShare = chopped.DefaultRecoveryShare
)

// RecoveryStrategies returns the names that engine.Options.RecoveryStrategy takes, the default first.
func RecoveryStrategies() []string { return chopped.RecoveryStrategies() }

// New is engine.New with all techniques, or with the parts of Seeds if the input is to be inferred. More parts may follow them.
func New(program *guest.Program, options engine.Options, more ...engine.Maker) (*engine.Search, error) {
	if !options.Infers {
		return engine.New(program, options, append(All(), more...))
	}
	seeder, err := concolic.NewSeeder(program, concolic.Options{Infers: true, KeepsCommand: options.KeepsCommand, ChecksEveryRun: options.ChecksEveryRun})
	if err != nil {
		return nil, err
	}
	return engine.New(program, options, append(Seeds(seeder), more...))
}

// RunTask is engine.RunTask with all techniques.
func RunTask(ctx context.Context, program *guest.Program, local engine.Options, task []byte) ([]byte, error) {
	return engine.RunTask(ctx, program, local, All(), task)
}

// RunSeedsTask is engine.RunTask with the parts of Seeds.
func RunSeedsTask(ctx context.Context, program *guest.Program, local engine.Options, task []byte) ([]byte, error) {
	seeder, err := concolic.NewSeeder(program, concolic.Options{})
	if err != nil {
		return nil, err
	}
	return engine.RunTask(ctx, program, local, Seeds(seeder), task)
}
