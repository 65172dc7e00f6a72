package directed

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/internal/distance"
)

// maxPaths is how many paths are kept for one function. Each costs a follower at every call.
const maxPaths = 16

// A function is one from which calls can lead to a target.
type function struct {
	entry   uint64
	callers []*function
	depth   int // of the shortest chain of calls from main
	paths   atomic.Pointer[[]*path]

	visits   atomic.Uint64
	entrants []*machine.State // some states as they entered; under the search's lock
}

func (f *function) knownPaths() []*path {
	if paths := f.paths.Load(); paths != nil {
		return *paths
	}
	return nil
}

// A Search is what all workers share of a backward search.
type Search struct {
	program *guest.Program
	goals   distance.Targets
	places  []uint64 // the goals as they were at the start

	functions map[uint64]*function
	first     []*function // where the search starts
	main      *function
	base      *machine.State // at the entry of main
	lazy      lazyMemory

	version atomic.Uint64 // counts the paths

	mutex     sync.Mutex
	solved    []*function      // have their first path, and callers that have yet to start
	followers []*machine.State // yet to be scheduled
}

// New prepares a search for some goals. It returns nil if the program has no main to lead back to.
func New(program *guest.Program, code *machine.Code, graph *distance.Graph, goals distance.Targets) *Search {
	main := program.Main()
	if main.Graph().Main == nil {
		return nil
	}
	s := &Search{program: program, goals: goals, places: goals.Addresses(), functions: map[uint64]*function{}}
	s.main = &function{entry: main.Bias + main.Graph().Main.Addr}
	s.functions[s.main.entry] = s.main
	for _, addr := range s.places {
		if entry, ok := graph.FunctionOf(addr); ok {
			s.first = append(s.first, s.subjects(graph, []uint64{entry})...)
		}
	}
	s.measureDepths()
	if !s.prepareBase(code) {
		return nil
	}
	return s
}

// subjects returns the functions at some entries, with all their callers linked. For one in the runtime it takes the nearest callers that are not.
func (s *Search) subjects(graph *distance.Graph, entries []uint64) (found []*function) {
	const runtimeDepth = 3
	for range runtimeDepth {
		var above []uint64
		for _, entry := range entries {
			if !s.program.IsSubject(entry) {
				above = append(above, graph.Callers(entry)...)
				continue
			}
			f := s.functions[entry]
			if f == nil {
				f = &function{entry: entry}
				s.functions[entry] = f
				callers := slices.DeleteFunc(graph.Callers(entry), func(e uint64) bool { return !s.program.IsSubject(e) })
				if f.callers = s.subjects(graph, callers); len(f.callers) == 0 {
					f.callers = []*function{s.main} // called through a pointer, from who knows where
				}
			}
			found = append(found, f)
		}
		if entries = above; len(found) > 0 {
			break
		}
	}
	return found
}

func (s *Search) measureDepths() {
	const unknown = 16
	for _, f := range s.functions {
		if f != s.main {
			f.depth = unknown
		}
	}
	for changed := true; changed; {
		changed = false
		for _, f := range s.functions {
			for _, caller := range f.callers {
				if caller.depth+1 < f.depth {
					f.depth, changed = caller.depth+1, true
				}
			}
		}
	}
}

// Addresses returns the goals, and the functions that have paths to them. With Version, it implements distance.Targets.
func (s *Search) Addresses() []uint64 {
	addrs := s.goals.Addresses()
	for _, entry := range slices.Sorted(maps.Keys(s.functions)) {
		if len(s.functions[entry].knownPaths()) > 0 {
			addrs = append(addrs, entry)
		}
	}
	return addrs
}

// Version changes when Addresses may have.
func (s *Search) Version() uint64 { return s.goals.Version() + s.version.Load() }
