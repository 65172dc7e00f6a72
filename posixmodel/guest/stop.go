package guest

import (
	"context"
	"errors"

	"github.com/binexec/binexec/binexec/machine"
)

// ErrStopped says that Config.Context ended before the program was loaded and analysed.
var ErrStopped = errors.New("stopped before the program was loaded and analysed")

// Stopped returns ErrStopped if the graph of a module was given up, and else nil.
// Whatever failed for want of that graph is no fault of the user's.
func (p *Program) Stopped() error {
	for _, m := range p.modules {
		if m.isAbandoned.Load() {
			return ErrStopped
		}
	}
	return nil
}

// loadingMachine returns a machine that stops when loading is to. Call release once it has done its work.
func (p *Program) loadingMachine(config machine.Config) (m *machine.Machine, release func() bool) {
	m = machine.New(config)
	return m, context.AfterFunc(p.config.Context, m.Interrupt)
}
