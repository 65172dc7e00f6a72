package strategy

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/distance"
	"github.com/binexec/binexec/search/internal/share"
)

// A guide refreshes a distance map, but no more often than the work in between can pay for.
type guide struct {
	*distance.Map
	credit share.Credit
	// Until the first refresh nearly all code counts as uncovered, so every state is at such code. A large
	// program is therefore not analysed before that refresh has been paid for.
	isPostponed bool
}

// A refresh costs about so much work for each block and each waiting state, and may take so much of the whole.
const refreshWork, refreshPart = 60, 0.05

func newGuide(m *distance.Map) *guide { return &guide{Map: m, credit: share.Credit{Part: refreshPart}} }

// Distance is that of the map.
func (g *guide) Distance(s *machine.State) uint32 {
	if g.isPostponed {
		return 0
	}
	return g.Map.Distance(s)
}

// refreshed reports whether distances have changed, so that waiting entries must be ranked again.
func (g *guide) refreshed(waiting int) bool {
	if g.credit.Left() < refreshWork*int64(g.Size()+waiting) {
		return false
	}
	g.credit.Lapse()
	g.isPostponed = false
	return g.Refresh()
}

// Ran is that of a strategy which chooses afresh after each step.
func (g *guide) Ran(_ *Entry, step Step) bool {
	g.credit.Earn(step.Work)
	return false
}
