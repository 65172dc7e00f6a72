package strategy

import "github.com/binexec/binexec/search/internal/distance"

// A guide refreshes a distance map, but no more often than the work in between can pay for.
type guide struct {
	*distance.Map
	work uint64
}

func newGuide(m *distance.Map) *guide { return &guide{Map: m, work: 1 << 62} }

// A refresh costs about 60 units of work for each block and each waiting state, and may take a twentieth of the whole.
const refreshWork = 60 * 20

// refreshed reports whether distances have changed, so that waiting entries must be ranked again.
func (g *guide) refreshed(waiting int) bool {
	if g.work < refreshWork*uint64(g.Size()+waiting) {
		return false
	}
	g.work = 0
	return g.Refresh()
}
