package main

import (
	"fmt"
	"os"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A bench measures one build of binexec.
type bench struct {
	options
	*rig.Rig
	journal rig.Journal
}

func newBench(o options) (*bench, error) {
	r, err := rig.New(o.Built)
	if err != nil {
		return nil, err
	}
	journal, err := r.Journal("chop/results", o.again)
	if err != nil {
		r.Close()
		return nil, err
	}
	return &bench{o, r, journal}, nil
}

// resume returns the result that was saved for a program and some settings, or else measures and saves it.
func resume[T any](b *bench, program string, settings any, measure func() (*T, error)) (*T, error) {
	code, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	return rig.Resume(b.journal, rig.ShortHash(fmt.Appendf(code, "%q", settings)), measure)
}
