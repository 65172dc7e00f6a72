package strategy

import "github.com/binexec/binexec/lift/bv"

// A spelling follows a loop that compares the input with a keyword, letter by letter. No letter but
// the last finds anything new, so each would otherwise have to wait its turn among all the other forks.
type spelling struct {
	site    uint64 // of the comparison
	input   uint32 // the byte that was compared last
	letter  uint64
	letters int
	closing int // forks elsewhere that may yet be taken, such as on the end of the word
}

type spellingTicket struct {
	Ticket
	spelling
	payer *excursion
}

// letterOf returns the byte and the value that a pending entry needs to be equal.
func letterOf(e *Entry) (input uint32, letter uint64, ok bool) {
	cond := e.State.Pending()
	if cond == nil || cond.Op() != bv.Eq {
		return 0, 0, false
	}
	input, isSole := cond.SoleInput()
	letter, isConst := cond.Args()[1].Const()
	return input, letter, isSole && isConst
}

// startSpelling returns the spelling that an entry may be the first letter of, or one with no letters.
func startSpelling(e *Entry) spelling {
	input, letter, ok := letterOf(e)
	if !ok {
		return spelling{}
	}
	return spelling{site: e.State.ForkSite(), input: input, letter: letter, letters: 1}
}

// extend returns the spelling that a fork would go on with.
func (s spelling) extend(fork *Entry) (spelling, bool) {
	const longest, closingForks = 24, 1
	input, letter, ok := letterOf(fork)
	switch {
	case !ok || s.letters == 0 || s.letters == longest || input != s.input+1:
		return s, false
	case fork.State.ForkSite() == s.site:
		// A run of one letter is a loop that skips it.
		return spelling{s.site, input, letter, s.letters + 1, closingForks}, letter != s.letter || s.letters > 1 && s.letters < longest/4
	}
	return spelling{0, input, letter, s.letters + 1, s.closing - 1}, s.closing > 0
}
