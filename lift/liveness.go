package lift

// How far the search for uses of the flags goes beyond a block: so many instructions along each path.
const lookahead = 10

// findLiveFlags sets liveAfter in every step, and returns the flags that are live on entry.
func (l *lifter) findLiveFlags() flagSet {
	live := allFlags
	if !l.opts.KeepFlags && !l.opts.MayChange {
		live = l.segment.liveAfter(&l.steps[len(l.steps)-1], allFlags, lookahead)
	}
	for i := len(l.steps) - 1; i >= 0; i-- {
		s := &l.steps[i]
		if s.rewrites {
			live = allFlags
		}
		s.liveAfter = live
		live = live&^s.overwrites() | s.meaning.reads
	}
	return live
}

// findRewrites marks the steps that store, and reports whether that makes more flags live.
func (l *lifter) findRewrites(block *Block) (matters bool) {
	for i := range block.Stmts {
		if s := &l.steps[block.Stmts[i].Inst]; block.Stmts[i].Kind == Store {
			s.rewrites, matters = true, matters || s.liveAfter != allFlags
		}
	}
	return matters
}

// overwrites returns the flags that s writes whatever its operands hold.
func (s *step) overwrites() flagSet {
	if s.meaning.mayKeepFlags != nil && s.meaning.mayKeepFlags(&s.inst) {
		return 0
	}
	return s.meaning.writes
}

// liveAfter returns those of the flags in question that code after from may read.
func (s segment) liveAfter(from *step, question flagSet, budget int) flagSet {
	target, direct := from.inst.Target(from.addr)
	switch flow, next := from.meaning.flow, from.next(); { // liveAt may overwrite from
	case flow == flowOn, flow == flowResume:
		return s.liveAt(next, question, budget)
	case flow == flowJump && direct:
		return s.liveAt(target, question, budget)
	case flow == flowBranch:
		live := s.liveAt(target, question, budget)
		return live | s.liveAt(next, question&^live, budget)
	}
	return question
}

func (s segment) liveAt(addr uint64, question flagSet, budget int) flagSet {
	if question == 0 || budget <= 0 {
		return question
	}
	at := &s.decoded.ahead
	if s.decode(addr, at) != nil || at.meaning == nil {
		return question
	}
	if at.meaning.flow == flowBranch {
		budget /= 2
	}
	read := question & at.meaning.reads
	return read | s.liveAfter(at, question&^read&^at.overwrites(), budget-1)
}
