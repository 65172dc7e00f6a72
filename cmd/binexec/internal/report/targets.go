package report

import (
	"fmt"
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

// A targetView is a target, with its case or else how near the search came.
type targetView struct {
	Text, Status string
	IsReached    bool
	Places       []link
	Case         *caseView

	Remark string
	Stop   *link  // where coverage stopped
	Steps  []link // the calls on the way, outermost first, and its end
}

func (b *builder) addTargets() {
	const mostTargets, mostPlaces = 100, 16
	p := b.program
	for i, t := range firstOf(b, b.summary.Targets, mostTargets, "target") {
		v := targetView{Text: visible(t.Target), IsReached: t.Reached}
		var places []place
		for _, text := range t.Places[:min(len(t.Places), mostPlaces)] {
			places = append(places, p.locate(text))
			v.Places = append(v.Places, p.mark(places[len(places)-1], targetMark, "target "+t.Target))
		}
		var way blockSet
		if t.Reached {
			way = b.describeReached(&v, t, i)
		} else {
			way = b.describeMissed(&v, places)
		}
		if last := len(v.Steps) - 1; len(v.Places) == 1 && last >= 0 && v.Steps[last] == v.Places[0] {
			v.Places = nil
		}
		for _, links := range [][]link{v.Places, v.Steps} {
			for n := range links {
				links[n] = links[n].showing(i)
			}
		}
		if v.Stop != nil {
			*v.Stop = v.Stop.showing(i)
		}
		p.ways, b.page.Targets = append(p.ways, way), append(b.page.Targets, v)
	}
}

// showing returns a link that also selects the way to a target.
func (l link) showing(target int) link {
	if l.Href != "" {
		l.Href += fmt.Sprint("/", target)
	}
	return l
}

func (b *builder) describeReached(v *targetView, t testcase.Target, index int) blockSet {
	p, stack := b.program, t.Stack
	v.Status = "reached"
	if c, ok := b.cases.ofTargets[t.Case]; ok {
		if v.Case = &c.view; stack == nil {
			stack = c.stack
		}
	}
	steps := p.locateStack(stack)
	slices.Reverse(steps)
	if len(p.modules) == 0 {
		v.Steps = p.links(steps)
		return nil
	}
	if main := p.modules[0].graph.Main; main != nil && len(steps) == 0 {
		steps = []place{p.placeOf(main.Entry, main.Addr)}
	}
	v.Steps = p.links(steps)
	way, err := p.readBlocks(b.dir, testcase.WayFile(index))
	if v.Remark = fmt.Sprintf("The case runs %s on its way, which are marked in the graphs.", plural(len(way), "block")); err != nil {
		v.Remark = visible(fmt.Sprintf("The way is not marked: %v. A case that runs for long has none.", err))
	}
	return way
}

// endOfWay returns the target's own place in a block, or else its call of the target.
func (p *program) endOfWay(block *cfg.Block, places []place) place {
	if i := slices.IndexFunc(places, func(at place) bool { return at.block == block }); i >= 0 {
		return places[i]
	}
	return p.placeOf(block, block.Last)
}

func (b *builder) describeMissed(v *targetView, places []place) blockSet {
	p := b.program
	if v.Status = "not reached"; b.summary.Verdict == engine.Unreachable {
		v.Status = "unreachable"
	}
	if len(places) == 0 || p.covered == nil {
		return nil
	}
	path, stop := p.shortestWay(p.blocksAt(places))
	if path == nil {
		v.Remark = "The graph shows no way there from the covered code. The target may be called through a pointer, or not at all."
		return nil
	}
	way := blockSet{}
	for i, block := range path {
		if way[block] = true; i == len(path)-1 {
			v.Steps = append(v.Steps, p.link(p.endOfWay(block, places)))
		} else if path[i+1].Function != block.Function {
			v.Steps = append(v.Steps, p.link(p.placeOf(block, block.Last)))
		}
	}
	if left := len(path) - 1 - stop; left == 0 {
		v.Remark = "The search ran this code, but no input met the target. The shortest way to it is marked in the graphs."
	} else {
		at := p.mark(p.placeOf(path[stop], path[stop].Last), stopMark, "coverage stopped here, short of "+v.Text)
		v.Stop, v.Remark = &at, fmt.Sprintf("Coverage stopped %s short, on the shortest way in the graph. That way is marked, but no input need take it.", plural(left, "block"))
	}
	return way
}
