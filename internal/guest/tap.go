package guest

import (
	"github.com/binexec/binexec/internal/linux"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/symin"
	"github.com/binexec/binexec/internal/world"
)

// StartTapped returns the start of a run on an input of which one file is to be replaced.
func (p *Program) StartTapped(m *machine.Machine, in world.Input, tap *linux.Tap) *machine.State {
	return p.start(m, symin.Concrete(in), linux.Options{EagerBinding: p.bindsEagerly, Tap: tap})
}
