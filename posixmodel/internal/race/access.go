package race

import "slices"

// A Kind says what an access does to a thing, and so what it conflicts with.
type Kind uint8

// The kinds of access.
const (
	// Read conflicts with every change.
	Read Kind = iota
	// Modify conflicts with everything.
	Modify
	// Overwrite sets a value whatever it was. The order of two matters only to a later Read.
	Overwrite
	// Update is a change whose order among other updates does not matter.
	Update
	// Rely conflicts only with Modify.
	Rely
)

func (k Kind) conflictsWith(other Kind) bool {
	switch {
	case k == Modify || other == Modify:
		return true
	case k == Rely || other == Rely:
		return false
	}
	return k != other
}

// An Origin is the sort of code that makes an access.
type Origin uint8

// The origins. The C library is trusted to give one result in any order where it manages
// threads, and where it prints what nobody reads.
const (
	Program Origin = iota
	Library
	Printing
	Threading
)

func (o Origin) isTrusted() bool { return o == Printing || o == Threading }

func (o Origin) agreesWith(other Origin) bool {
	return o == Threading && other != Program || other == Threading && o != Program || o == Printing && other == Printing
}

// An Access is what a task does to some of the 64 parts of a thing.
type Access struct {
	Parts  uint64
	Task   Task
	Kind   Kind
	Origin Origin
}

// A record is an access in the past.
type record struct {
	Access
	time uint32
}

func (r *record) precedes(now Clock) bool { return r.time <= now.Time(r.Task) }

func (a *Access) repeats(r *record) bool {
	return a.Task == r.Task && a.Kind == r.Kind && a.Origin == r.Origin
}

// replaces reports whether an earlier access can be forgotten, since what conflicts with it conflicts with a.
func (a *Access) replaces(r *record, now Clock) bool {
	if a.Origin.isTrusted() {
		return a.repeats(r)
	}
	return r.precedes(now) && (a.Kind == r.Kind || a.Kind == Modify)
}

// conflicts reports whether the outcome of an access, or of one in the past, depends on the schedule.
func (a *Access) conflicts(past []record, now Clock) bool {
	var written uint64
	for i := range past {
		r := &past[i]
		parts := r.Parts & a.Parts
		if parts == 0 || a.Origin.agreesWith(r.Origin) {
			continue
		}
		if a.Kind.conflictsWith(r.Kind) && !r.precedes(now) {
			return true
		}
		// A write replaces those before it, so two that remain are in no order.
		if a.Kind == Read && r.Kind == Overwrite && !r.Origin.isTrusted() {
			if written&parts != 0 {
				return true
			}
			written |= parts
		}
	}
	return false
}

// contests reports whether an access leaves a value that depends on the schedule.
func (a *Access) contests(past []record, now Clock) bool {
	return a.Kind == Overwrite && !a.Origin.isTrusted() && slices.ContainsFunc(past, func(r record) bool {
		return r.Kind == Overwrite && r.Parts&a.Parts != 0 && !r.Origin.isTrusted() && !r.precedes(now)
	})
}

// addTo changes past in place.
func (a *Access) addTo(past []record, now Clock) []record {
	kept, added := past[:0], record{*a, now.Time(a.Task)}
	for _, r := range past {
		if a.repeats(&r) && r.time == added.time {
			added.Parts |= r.Parts
			continue
		}
		if a.replaces(&r, now) {
			r.Parts &^= a.Parts
		}
		if r.Parts != 0 {
			kept = append(kept, r)
		}
	}
	return append(kept, added)
}
