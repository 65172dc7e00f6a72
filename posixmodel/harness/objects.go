package harness

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A builder has the file's own functions make the objects that a function takes. It judges an object by how much of
// the function runs on it. Names only say which functions are tried first.
type builder struct {
	*prober
	walker  *walker
	related []string // the file's functions, those whose names are most like the function's first
	uses    map[string][]*use

	versions []argument // texts that a constructor may want, to check that its caller was built for it
	objects  []argument // all that constructors make
}

// An object is a way to make one, and what the function runs on it.
type object struct {
	argument
	reach
}

var (
	nameWord        = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	plainName       = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	constructorName = regexp.MustCompile(`(?i)create|new|init|alloc|open|compile|make`)
)

const (
	mostTried = 96        // constructors, and functions that prepare an object
	stageWork = 4_000_000 // a tenth of a second or so
)

func newBuilder(p *prober, w *walker, function string) *builder {
	b, likeness := &builder{prober: p, walker: w, uses: map[string][]*use{}}, map[string]int{}
	own := nameWord.FindAllString(function, -1)
	for _, s := range p.file.Symbols() {
		if !s.Func || s.Indirect || s.Name == function || s.Name == "main" || s.Addr == p.file.Entry || !plainName.MatchString(s.Name) {
			continue
		}
		likeness[s.Name] = 0
		for _, word := range own {
			if strings.Contains(strings.ToLower(s.Name), strings.ToLower(word)) {
				likeness[s.Name]++
			}
		}
	}
	b.related = slices.SortedFunc(maps.Keys(likeness), func(x, y string) int {
		return cmp.Or(likeness[y]-likeness[x], len(x)-len(y), cmp.Compare(x, y))
	})
	p.allow(2 * stageWork)
	for _, name := range b.first(regexp.MustCompile(`(?i)ver(sion)?$`), 4) {
		if text := p.text(p.try(argument{kind: nested, function: name}, 0)); text != nil {
			b.versions = append(b.versions, argument{kind: literal, data: text})
			break
		}
	}
	for _, name := range b.first(constructorName, mostTried) {
		b.objects = append(b.objects, b.objectsOf(name)...)
	}
	return b
}

// first returns some of the related functions, beginning with those that have a hint in their names.
func (b *builder) first(hint *regexp.Regexp, count int) []string {
	var hinted, others []string
	for _, name := range b.related {
		if len(hinted) < count && hint.MatchString(name) {
			hinted = append(hinted, name)
		} else {
			others = append(others, name)
		}
	}
	return append(hinted, others...)[:min(count, len(b.related))]
}

func (b *builder) usesOf(name string) []*use {
	const mostBlocks = 150
	if _, ok := b.uses[name]; !ok {
		uses := b.walker.usesOf(defined(b.file, name), mostBlocks)
		b.uses[name] = uses[:countOf(uses)]
	}
	return b.uses[name]
}

// objectsFor returns a few objects for argument i of a call: that on which it runs furthest, and those that add most to that.
func (b *builder) objectsFor(call argument, i int, u *use) (objects []argument) {
	const mostChosen, leastGain = 3, 2
	b.allow(stageWork)
	guessed := object{reach: b.reachOf(call)}
	var tried []object
	tryAll := func(more []argument) {
		for _, a := range more {
			if b.isSpent() {
				return
			}
			tried = append(tried, object{a, b.reachOf(call.with(i, a))})
		}
	}
	for _, a := range b.objects {
		if a = a.withRoom(u.size()); b.fits(a, u) {
			tryAll(b.withBuffers(a, u))
		}
	}
	if len(tried) == 0 {
		return nil
	}
	furthest := func() object { return slices.MaxFunc(tried, func(x, y object) int { return x.compare(y.reach) }) }
	best, made := furthest(), len(tried)
	b.allow(stageWork)
	tryAll(b.prepared(best.argument))
	// A call more is worth its paths only if it makes a great difference.
	if next := furthest(); len(next.clean) >= len(best.clean)*3/2+leastGain {
		best = next
	}
	chosen := []object{guessed}
	if order := best.compare(guessed.reach); order > 0 || order == 0 && u.holdsPointers() {
		chosen = append(chosen, best)
	}
	for len(chosen) <= mostChosen {
		next := slices.MaxFunc(tried[:made], func(x, y object) int { return x.gainOver(chosen) - y.gainOver(chosen) })
		if next.gainOver(chosen) < leastGain {
			break
		}
		chosen = append(chosen, next)
	}
	for _, o := range chosen[1:] {
		objects = append(objects, o.argument)
	}
	return objects
}

// fits reports whether an object has a pointer, or null, wherever a use follows one, and holds most of the words that it loads.
func (b *builder) fits(a argument, u *use) bool {
	t := b.try(a, 'a')
	words := b.words(t)
	for offset, field := range u.fields {
		if i := int(offset / wordSize); offset%wordSize == 0 && i < len(words) && (field.isObject() || field.isCalled()) &&
			words[i] != 0 && t.after.RegionAt(words[i]) == nil {
			return false
		}
	}
	loaded := slices.AppendSeq(slices.Collect(maps.Keys(u.fields)), maps.Keys(u.loaded))
	all := len(loaded)
	inside := slices.DeleteFunc(loaded, func(offset int64) bool { return offset >= int64(len(words))*wordSize })
	return len(words) > 0 && 3*len(inside) >= 2*all
}

// withBuffers returns an object, and also one with each empty pair of a pointer and a size filled in, as the caller of a stream must.
func (b *builder) withBuffers(a argument, u *use) []argument {
	const mostBuffers = 3
	if a.kept() < 0 || a.isFollowed {
		return []argument{a}
	}
	filled, words := a, b.words(b.try(a, 'a'))
	for i := 0; i+1 < len(words) && len(filled.members) < 2*mostBuffers; i++ {
		at := int64(i * wordSize)
		start, size := u.fields[at], u.fields[at+wordSize]
		if words[i] == 0 && words[i+1] == 0 && start != nil && !start.holdsPointers() && !start.isCalled() && (start.isPointer() || start.isLost || start.isNullable()) &&
			(u.loaded[at+wordSize] || size != nil && !size.isPointer() && !size.isCalled()) {
			filled.members = append(filled.members,
				member{int(at), argument{kind: symbolic, size: guessedBlock}}, member{int(at) + wordSize, between(0, guessedBlock)})
			i++
		}
	}
	if len(filled.members) == 0 {
		return []argument{a}
	}
	return []argument{a, filled}
}

// prepared returns an object as each function leaves it that may give it input.
func (b *builder) prepared(a argument) (all []argument) {
	a.isKept = true
	for _, name := range b.related[:min(mostTried, len(b.related))] {
		if uses := b.usesOf(name); len(uses) > 1 && uses[0].isObject() && uses[0].isWritten && !uses[0].isFreed {
			rest := new(guesser).fromUses(uses[1:])
			isInput := func(a argument) bool { return slices.Contains([]argumentKind{symbolic, text}, a.firstChoices().kind) }
			if slices.ContainsFunc(rest, isInput) && !slices.ContainsFunc(uses[1:], (*use).isObject) {
				all = append(all, argument{kind: nested, function: name, inner: append([]argument{a}, rest...)})
			}
		}
	}
	return all
}

// with returns a call with another argument i.
func (a argument) with(i int, value argument) argument {
	a.inner = slices.Clone(a.inner)
	a.inner[i] = value
	return a
}

// trimmed leaves out a call's last arguments if they are null, as their registers are anyway.
func (a argument) trimmed() argument {
	for n := len(a.inner); n > 0 && n <= inRegisters && a.inner[n-1].isNull(); n-- {
		a.inner = a.inner[:n-1]
	}
	return a
}

// withRoom returns a call that initialises a block of some size at least, if it initialises one.
func (a argument) withRoom(size int) argument {
	if i := a.kept(); i >= 0 && !a.isFollowed {
		return a.with(i, argument{kind: zeroed, size: max(size, a.inner[i].size), isKept: true})
	}
	return a
}

func (a argument) firstChoices() argument {
	if a.kind == choice {
		return a.inner[0].firstChoices()
	}
	return a.changed(argument.firstChoices)
}
