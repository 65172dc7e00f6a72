package repro

import "github.com/binexec/binexec/search/engine"

// A planner works out from a core what to try: a first input, guesses, and the shapes of the stages. It judges nothing.
type planner struct {
	*Crash
	options engine.Options
	survey  survey
}

func (p *planner) isShapeGiven() bool { return p.Program.Shape().Size() > 0 }
