// Package effects finds what machine code may write and read.
package effects

import (
	"github.com/binexec/binexec/internal/cfg"
	"github.com/binexec/binexec/internal/uop"
)

// An Analysis answers for one module.
type Analysis struct{}

// Places are where code may write, or read.
type Places struct {
	Frame, Globals           Ranges
	Escaped, Library, Kernel bool
}

// A Set is what a piece of code may do. So far every answer is "anything".
type Set struct {
	Places
	Reads            Places
	Registers        uop.RegSet
	MayHalt, Arrives bool
}

// New returns the analysis of g.
func New(*cfg.Graph) *Analysis { return &Analysis{} }

func anything() *Set {
	all := Places{Escaped: true, Library: true, Kernel: true}
	return &Set{Places: all, Reads: all, Registers: uop.RegSet{^uint64(0), ^uint64(0)}, MayHalt: true, Arrives: true}
}

func (a *Analysis) Between(_, _ *cfg.Block) *Set        { return anything() }
func (a *Analysis) Until(_, _ *cfg.Block) *Set          { return anything() }
func (a *Analysis) OfFunction(*cfg.Function) *Set       { return anything() }
func (a *Analysis) InCaller(*Set, *cfg.Block) *Set      { return anything() }
func (a *Analysis) FrameOffset(uint64) (int64, bool)    { return 0, false }
func (p *Places) HasFrame(_, _ int64) bool              { return true }
func (p *Places) HasGlobal(_, _ uint64) bool            { return true }
func (p *Places) HasOther() bool                        { return true }
