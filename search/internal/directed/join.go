package directed

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
)

const (
	maxEntrants  = 64
	maxFollowers = 2048
)

// join gives a state that enters a function a follower for each of its paths.
//
// The paper joins only at that moment, and so misses a path that is found after the
// right state has gone by. Some entrants are therefore kept for the paths to come.
func (s *Search) join(m *machine.Machine, f *function) {
	if t := traceOf(m.State()); m.Finished() || m.State().IsConcreteRun() || t != nil && (t.guide != nil || t.origin == f && t.length == 0) {
		return
	}
	// Ever fewer are kept, so that a function that is called all the time costs little.
	visit := f.visits.Add(1) - 1
	stride := visit/maxEntrants + 1
	kept := visit%stride == 0
	if !kept && len(f.knownPaths()) == 0 {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !kept && len(s.followers) >= maxFollowers {
		return
	}
	entrant := m.Snapshot()
	for _, p := range f.knownPaths() {
		s.follow(entrant, p)
	}
	if kept && len(f.entrants) < maxEntrants {
		f.entrants = append(f.entrants, entrant)
	} else if kept {
		f.entrants[(visit/stride+stride)%maxEntrants] = entrant
	}
}

func (s *Search) follow(entrant *machine.State, p *path) {
	if len(s.followers) >= maxFollowers {
		return
	}
	followed := trace{attempt: &attempt{}}
	if t := traceOf(entrant); t != nil {
		followed = *t
	}
	followed.attempt = &attempt{origin: followed.origin, began: followed.began, guide: p, joined: followed.length}
	follower := entrant.Clone()
	follower.SetNote(&followed)
	s.followers = append(s.followers, follower)
}

func (s *Search) addPath(f *function, p *path) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := f.knownPaths()
	if len(known) >= maxPaths || slices.ContainsFunc(known, p.equal) {
		return
	}
	paths := append(slices.Clip(known), p)
	f.paths.Store(&paths)
	for _, entrant := range f.entrants {
		s.follow(entrant, p)
	}
	if len(known) == 0 {
		s.solved = append(s.solved, f)
		s.version.Add(1)
	}
}
