package harness

import "slices"

// objectsOf returns what a function makes: its result, a block that it initialises, or a pointer that it stores.
func (b *builder) objectsOf(name string) (objects []argument) {
	if b.isSpent() || !b.walker.makesCalls(defined(b.file, name)) {
		return nil
	}
	call, uses := b.bestCall(name), b.usesOf(name)
	forms := []argument{call}
	for i, u := range uses {
		if u.isWritten && (i == 0 || u.extent == wordSize) {
			form := call.with(i, argument{kind: zeroed, size: roomFor(u), isKept: true})
			form.isFollowed = u.extent == wordSize && !u.hasBytes
			forms = append(forms, form)
		}
	}
	for _, form := range forms {
		t := b.try(form, 'a')
		isFiles := func(word uint64) bool { _, ok := b.file.FileOffset(word - b.Bias); return ok }
		if words := b.words(t); len(words) > 0 && (b.hasAllocated(t, form) || slices.ContainsFunc(words, isFiles)) &&
			slices.ContainsFunc(words, func(word uint64) bool { return word != 0 }) {
			objects = append(objects, form.trimmed())
		}
	}
	return objects
}

// roomFor leaves much to spare, since a constructor need not touch all of a structure.
func roomFor(u *use) int {
	if u.extent == wordSize && !u.hasBytes {
		return wordSize
	}
	return max(u.size(), pageSize)
}

// bestCall changes one argument at a time for as long as more of a function runs, which gets it past its checks.
// The values that do about as well are left to the search.
func (b *builder) bestCall(name string) argument {
	score := func(call argument) int {
		switch t := b.try(call, 'a'); {
		case b.hasAllocated(t, call):
			return allocating + len(t.blocks)
		case t.isClean:
			return len(t.blocks)
		}
		return 0
	}
	// One branch may test two arguments, so a second start has all the constants at once.
	call, uses := argument{kind: nested, function: name}, b.usesOf(name)
	constant := call
	for i := range uses {
		values := b.valuesFor(uses, i)
		j := slices.IndexFunc(values, func(a argument) bool { return a.kind == literal || a.value != 0 })
		call.inner, constant.inner = append(call.inner, values[0]), append(constant.inner, values[max(j, 0)])
	}
	best, scores := score(call), make([][]int, len(uses))
	if got := score(constant); got > best {
		call, best = constant, got
	}
	for pass, before := 0, -1; pass < 3 && best > before; pass++ {
		before = best
		for i := range uses {
			scores[i] = nil
			for _, value := range b.valuesFor(uses, i) {
				other, got := call.with(i, value), best
				if value.String() != call.inner[i].String() {
					got = score(other)
				}
				if scores[i] = append(scores[i], got); got > best {
					call, best = other, got
				}
			}
		}
	}
	for i := range uses {
		if good := goodValues(b.valuesFor(uses, i), scores[i], best, uses[i]); len(good) > 0 {
			call.inner[i] = oneOf(good...)
		}
	}
	return call
}

// allocating is the score for leaving a new block, to which one is added for each block of code.
const allocating = 1 << 16

// goodValues returns one value for each score that is near the best. A pointer that may be left out is best left out.
func goodValues(values []argument, scores []int, best int, u *use) (good []argument) {
	for i, value := range values {
		switch isOmitted := value.isNull() && !u.isInteger(); {
		case scores[i] < best-best%allocating/3:
		case isOmitted && scores[i] == best:
			return []argument{value}
		case isOmitted:
			good = slices.Insert(good, 0, value)
		case !slices.Contains(scores[:i], scores[i]):
			good = append(good, value)
		}
	}
	return good
}

// valuesFor returns those to try for an argument of a constructor.
func (b *builder) valuesFor(uses []*use, i int) (values []argument) {
	switch u := uses[i]; {
	case !u.isRead && !u.isLost:
	case u.isCalled():
		values = append(values, callbackFor(u))
	case u.isInteger():
		if i > 0 && !uses[i-1].isInteger() && !uses[i-1].isObject() {
			values = append(values, between(0, guessedCount))
		}
		for _, value := range append(slices.Clone(u.constants), 1) {
			if u.isNarrow {
				value = int64(int32(value))
			}
			if value != 0 {
				values = append(values, argument{value: value})
			}
		}
	case u.isObject() || u.isWritten:
		values = append(values, argument{kind: zeroed, size: roomFor(u)})
	default:
		values = append(append(values, new(guesser).roomy(guessedBlock)), b.versions...)
	}
	return append(values, argument{})
}
