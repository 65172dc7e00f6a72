package harness

import (
	"errors"
	"regexp"
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

// The sizes of guessed arguments.
const (
	guessedString  = 16
	guessedCount   = 32
	guessedBlock   = 64
	guessedPadding = 2048
	mostSymbolic   = 512 // a larger structure is zeroed
	deepestGuess   = 3
	deepestNeed    = 5    // for a pointer that is followed with no test
	mostGuessBytes = 4096 // symbolic ones, in all
)

// A guesser makes up arguments, and notes how far they can be trusted.
type guesser struct {
	trust trust
	spent int // symbolic bytes
}

func (g *guesser) doubt(t trust) { g.trust = max(g.trust, t) }

func (c *Call) guess(file *elffile.File, addr uint64, start Starter) (err error) {
	const mostBlocks = 6000
	g, w := &guesser{trust: trustsSizes}, newWalker(cfg.Recover(file))
	uses := w.usesOf(addr, mostBlocks)
	if c.declared == nil {
		c.arguments = g.fromUses(uses)
	} else if c.arguments, err = g.fromPrototype(c.declared, uses); err != nil {
		return err
	}
	if len(c.arguments) > mostArguments {
		return errors.New("it has too many arguments to guess")
	}
	if c.InputSize() == 0 {
		g.doubt(trustsNothing) // a fault then depends only on what has not been called before
	}
	uses = uses[:min(len(uses), len(c.arguments))]
	if c.trust = g.trust; c.trust == trustsNothing && start != nil && w.isLong(addr) {
		c.addObjects(w, uses, start)
	}
	for i, u := range uses {
		c.arguments[i] = orNull(c.arguments[i], u)
	}
	return nil
}

// addObjects offers, for each structure, objects that the file's own functions make.
func (c *Call) addObjects(w *walker, uses []*use, start Starter) {
	var b *builder
	left := 2 // each takes its time
	for i, u := range uses {
		if !u.isObject() || left == 0 {
			continue
		}
		left--
		if b == nil {
			p := newProber(w.graph.File, c.Function, start)
			if p == nil {
				return
			}
			b = newBuilder(p, w, c.Function)
		}
		c.arguments[i] = oneOf(append(b.objectsFor(c.whole(), i, u), c.arguments[i])...)
	}
}

// orNull lets a pointer be null if the code tests for that.
func orNull(a argument, u *use) argument {
	if u.isNullable() && (a.isBlock() || a.kind == callback) && !slices.ContainsFunc(a.inner, argument.isNull) {
		return oneOf(a, argument{})
	}
	return a
}

var sizeName = regexp.MustCompile(`(?i)len|size|count|bytes|^(n|sz|cb|num)$`)

func isSize(m debuginfo.Member) bool {
	return m.Kind == debuginfo.IntegerType && m.Size >= 2 && sizeName.MatchString(m.Name)
}

func (g *guesser) fromPrototype(p *debuginfo.Prototype, uses []*use) (arguments []argument, err error) {
	if p.Result != nil && p.Result.Kind == debuginfo.RecordType {
		return nil, errors.New("it returns a structure, so its arguments cannot be guessed")
	}
	if p.IsVariadic {
		g.doubt(trustsNothing)
	}
	for i := 0; i < len(p.Parameters); i++ {
		m := p.Parameters[i]
		switch unit := elementSize(m.Type); {
		case m.Kind == debuginfo.FloatType:
			g.doubt(trustsKinds) // it stays zero
		case m.Kind == debuginfo.RecordType || m.Kind == debuginfo.UnknownType || m.Size > wordSize:
			return nil, errors.New("it takes more than a word by value, so its arguments cannot be guessed")
		case unit > 0 && i+1 < len(p.Parameters) && isSize(p.Parameters[i+1]):
			arguments, i = append(arguments, g.bytes(guessedCount*unit), between(0, guessedCount)), i+1
			if m.Target == nil {
				g.doubt(trustsKinds) // void may stand for a structure
			}
		case m.Kind == debuginfo.PointerType && isOpaque(m.Target) && len(arguments) < len(uses):
			g.doubt(trustsNothing)
			arguments = append(arguments, g.structure(uses[len(arguments)], 0))
		default:
			arguments = append(arguments, g.declared(m, 0))
		}
	}
	return arguments, nil
}

// elementSize is zero unless a type points to integers, or to void.
func elementSize(t *debuginfo.Type) int {
	switch {
	case t.Kind != debuginfo.PointerType:
	case t.Target == nil:
		return 1
	case t.Target.Kind == debuginfo.IntegerType || t.Target.Kind == debuginfo.CharType:
		return int(min(t.Target.Size, wordSize))
	}
	return 0
}

func isOpaque(t *debuginfo.Type) bool {
	return t == nil || t.Kind == debuginfo.UnknownType || t.Kind == debuginfo.RecordType && t.Size == 0
}

func (g *guesser) declared(m debuginfo.Member, depth int) argument {
	const mostEnumerators = 15
	switch m.Kind {
	case debuginfo.PointerType:
		return g.pointerTo(debuginfo.Member{Name: m.Name, Type: m.Target}, depth)
	case debuginfo.BooleanType:
		return between(0, 1)
	}
	switch g.doubt(trustsKinds); {
	case m.Kind == debuginfo.EnumType:
		return between(0, mostEnumerators)
	case isSize(m):
		return between(0, guessedCount)
	case !slices.Contains([]uint64{1, 2, 4, 8}, m.Size):
		return argument{}
	case m.IsSigned:
		return argument{kind: signed, size: int(m.Size)}
	}
	return argument{kind: unsigned, size: int(m.Size)}
}

func (g *guesser) pointerTo(target debuginfo.Member, depth int) argument {
	g.doubt(trustsNumbers)
	switch {
	case isOpaque(target.Type):
		g.doubt(trustsNothing)
		return argument{kind: zeroed, size: guessedBlock}
	case target.Kind == debuginfo.FunctionType:
		g.doubt(trustsNothing)
		return argument{kind: callback}
	case target.Kind == debuginfo.CharType && target.IsConst:
		return argument{kind: text, size: guessedString}
	case target.Size == 1 && target.Kind != debuginfo.RecordType:
		return g.terminated(guessedBlock)
	case target.Kind != debuginfo.RecordType:
		if target.Kind == debuginfo.PointerType {
			g.doubt(trustsNothing) // it may be an array, or an owner
		}
		return pointer(g.declared(target, depth+1))
	}
	g.doubt(trustsNothing)
	block := g.bytes(int(min(target.Size, largestStructure)))
	g.addPointers(&block, target.Type, 0, depth)
	return block
}

// addPointers gives each pointer of a structure, which lies at an offset in a block, something to point to.
func (g *guesser) addPointers(block *argument, record *debuginfo.Type, offset int64, depth int) {
	for _, m := range record.Members {
		switch at := offset + m.Offset; {
		case at < 0 || at > int64(block.size-wordSize):
		case m.Kind == debuginfo.RecordType:
			g.addPointers(block, m.Type, at, depth)
		case m.Kind == debuginfo.PointerType && depth+1 >= deepestGuess:
			block.members = append(block.members, member{offset: int(at)})
		case m.Kind == debuginfo.PointerType || m.Size == wordSize && isSize(m):
			block.members = append(block.members, member{int(at), g.declared(m, depth+1)})
		}
	}
}

func pointer(to argument) argument {
	return argument{kind: reference, size: wordSize, members: []member{{0, to}}}
}

func (g *guesser) bytes(size int) argument {
	if size > mostSymbolic || g.spent+size > mostGuessBytes {
		return argument{kind: zeroed, size: size}
	}
	g.spent += size
	return argument{kind: symbolic, size: size}
}

// terminated returns a block that serves as bytes, as a string, and as room for output.
func (g *guesser) terminated(size int) argument {
	block := g.bytes(size)
	block.members = []member{{offset: size - wordSize}}
	return block
}

// roomy returns a block that goes on for long with zeros.
func (g *guesser) roomy(size int) argument {
	block := g.bytes(size)
	if block.kind == zeroed {
		block.size += guessedPadding
	} else {
		block.padding = guessedPadding
	}
	return block
}

// countOf returns how many arguments a function seems to take.
func countOf(uses []*use) (count int) {
	const mostPassedOn = 3 // later registers that go to unknown code are more likely left over
	for i, u := range uses {
		if u.isRead || u.isLost && i < mostPassedOn {
			count = i + 1
		}
	}
	return count
}

func (g *guesser) fromUses(uses []*use) (arguments []argument) {
	count := countOf(uses)
	if slices.ContainsFunc(uses[count:], func(u *use) bool { return u.isLost }) {
		g.doubt(trustsNothing)
	}
	for i := 0; i < count; i++ {
		if u := uses[i]; u.isBuffer() && !u.isString && i+1 < count && uses[i+1].isInteger() {
			g.doubtBuffer(u)
			if uses[i+1].isNarrow {
				g.doubt(trustsKinds) // it may be no count
			}
			arguments, i = append(arguments, g.bytes(max(guessedCount, int(min(u.extent, mostSymbolic)))), between(0, guessedCount)), i+1
			continue
		}
		a := g.used(uses[i], 0)
		switch {
		case a.kind == ranged && i > 0 && arguments[i-1].kind == symbolic:
			a = between(0, min(guessedCount, int64(arguments[i-1].size/wordSize))) // it may count elements of any size
		case uses[i].isUnknown() && i > 0 && uses[i-1].isUnknown():
			a = oneOf(between(0, guessedCount), g.roomy(guessedBlock), argument{kind: callback})
		case uses[i].isUnknown():
			a = oneOf(g.roomy(guessedBlock), argument{kind: callback}, between(0, guessedCount))
		}
		arguments = append(arguments, a)
	}
	return arguments
}

func (g *guesser) doubtBuffer(u *use) {
	if g.doubt(trustsNumbers); u.hasWords || u.isLost {
		g.doubt(trustsNothing)
	}
}

func (g *guesser) used(u *use, depth int) argument {
	switch {
	case !u.isRead && !u.isLost:
		return argument{}
	case u.isCalled():
		g.doubt(trustsNothing)
		return callbackFor(u)
	case u.isInteger():
		if g.doubt(trustsKinds); u.isOffset && !u.isNarrow {
			g.doubt(trustsNothing) // of two that are added, either may be the pointer
		}
		switch hasGreatValues := slices.ContainsFunc(u.constants, func(c int64) bool { return uint64(c) > guessedCount }); {
		case u.isNumber && (!u.isNarrow || !hasGreatValues) || depth > 0:
			return between(0, guessedCount)
		case u.isNarrow:
			return argument{kind: signed, size: 4}
		}
		g.doubt(trustsNothing) // it may be a pointer that is used in a way that was not seen
		return argument{kind: signed, size: wordSize}
	case depth == 0 && u.isBuffer() && !u.isWritten && !u.hasWords && u.extent <= guessedString:
		g.doubtBuffer(u)
		return argument{kind: text, size: guessedString}
	case u.isBuffer() && u.extent < guessedBlock:
		g.doubtBuffer(u)
		return g.roomy(guessedBlock)
	}
	g.doubt(trustsNothing)
	return g.structure(u, depth)
}

// callbackFor offers an allocator if the result may be a pointer, or is tested.
func callbackFor(u *use) argument {
	allocator := argument{kind: callback, size: max(u.result.size(), pageSize)}
	switch {
	case u.result.isPointer() && !u.result.isNullable():
		return allocator
	case u.result.isPointer():
		return oneOf(allocator, argument{kind: callback})
	case u.result.constants != nil:
		return oneOf(argument{kind: callback}, allocator)
	}
	return argument{kind: callback}
}

func (g *guesser) structure(u *use, depth int) argument {
	var block argument
	switch {
	case depth >= deepestGuess:
		block = argument{kind: zeroed, size: u.size()}
	case u.isIndexed || u.isLost:
		block = g.roomy(u.size())
	default:
		block = g.bytes(u.size())
	}
	for offset := 0; offset < u.size() && depth < deepestNeed; offset += wordSize {
		var value argument
		field := u.fields[int64(offset)]
		if u.isIndexed && u.extent == wordSize && depth <= 1 {
			field = u.fields[0] // an array
		}
		switch isFollowed := field != nil && (field.isPointer() || field.isCalled()); {
		case isFollowed && (depth < deepestGuess || !field.isNullable()):
			value = orNull(g.used(field, depth+1), field)
		case depth >= deepestGuess || g.spent >= mostGuessBytes:
			continue
		case field != nil && (field.isNumber || offset == 0 && u.extent == wordSize && field.isRead):
			value = g.used(field, depth+1)
		case depth == 0 && field != nil && field.isNullable():
			// It may be a pointer whose use was not seen.
			value = oneOf(argument{kind: signed, size: wordSize}, argument{kind: callback, size: pageSize}, argument{kind: zeroed, size: guessedPadding})
		case block.kind == zeroed && (u.loaded[int64(offset)] || field != nil && field.isInteger()):
			value, g.spent = argument{kind: signed, size: wordSize}, g.spent+wordSize
		default:
			continue
		}
		block.members = append(block.members, member{offset, value})
	}
	return block
}

func (u *use) size() int {
	return int(roundUp(uint64(min(max(u.extent, guessedBlock), largestStructure)), wordSize))
}
