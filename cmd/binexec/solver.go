package main

import (
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/binexec/binexec/binexec/solver/smtlib"
)

// solverFlag is --solver.
type solverFlag struct{ *choiceValue }

func newSolverFlag() solverFlag { return solverFlag{newChoice(smtlib.BuiltIn, smtlib.Names()...)} }

func (f solverFlag) register(flags *pflag.FlagSet) {
	flags.Var(f, "solver", "hand the queries that gini does not settle to an installed solver")
}

// settle refuses a solver that is missing, and makes the command's context report the first failure of one.
func (f solverFlag) settle(command *cobra.Command) error {
	if f.chosen == smtlib.BuiltIn {
		return nil
	}
	if err := smtlib.Check(f.chosen); err != nil {
		return fmt.Errorf("--solver: %w", err)
	}
	var once sync.Once
	command.SetContext(smtlib.WithListener(command.Context(), func(err error) {
		once.Do(func() {
			newNotes(os.Stderr).say("--solver: %v. Each failure leaves one query unsettled; only this one is reported.", err)
		})
	}))
	return nil
}
