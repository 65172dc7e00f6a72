package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/world"
)

// A place is an instruction, read from a text such as "cat+0x2a8e (main+0x1c)".
type place struct {
	where, symbol string
	block         *cfg.Block // nil if its code is not on the page
	addr          uint64
}

// A link names a place, and leads to its code if Href is set.
type link struct {
	Name  string `json:"name"`
	Where string `json:"-"` // the file and address
	Line  string `json:"-"` // of the source
	Href  string `json:"href"`
}

// A mark is a remark on an instruction.
type mark struct {
	Address string `json:"address"`
	Kind    string `json:"kind"`
	Text    string `json:"text"`
}

// The kinds of mark, which are also classes in the style sheet.
const (
	targetMark = "target"
	stopMark   = "stop"
	crashMark  = "crash"
	gapMark    = "gap"
	forksMark  = "forks"
	solverMark = "solver"
)

func (p *program) locate(text string) place {
	for _, m := range p.modules {
		if rest, ok := strings.CutPrefix(text, m.name+"+0x"); ok {
			digits, symbol, _ := strings.Cut(rest, " (")
			if addr, err := strconv.ParseUint(digits, 16, 64); err == nil {
				return place{m.name + "+0x" + digits, strings.TrimSuffix(symbol, ")"), nil, addr}.in(m)
			}
		}
	}
	where, symbol, _ := strings.Cut(text, " (")
	return place{where: where, symbol: strings.TrimSuffix(symbol, ")")}
}

// in moves the place to the start of its instruction.
func (at place) in(m *module) place {
	if at.block = m.graph.BlockAt(at.addr); at.block != nil {
		starts := m.graph.Instructions(at.block)
		after, _ := slices.BinarySearch(starts, at.addr+1)
		at.addr = starts[max(0, after-1)]
	}
	return at
}

// locateStack turns each return address into the call before it, and ends at main.
func (p *program) locateStack(stack []string) (places []place) {
	const mostFrames = 64
	belowMain := 0
	for i, frame := range stack[:min(len(stack), mostFrames)] {
		at := p.locate(frame)
		if i > 0 {
			at = p.callBefore(at)
		}
		places = append(places, at)
		if at.block != nil && at.block.Function == p.modules[0].graph.Main {
			belowMain = len(places)
		}
	}
	return places[:cmp.Or(belowMain, len(places))]
}

// linkFrames is locateStack and links, but gives the lines that were recorded, and inlined calls too.
func (p *program) linkFrames(frames []world.StackFrame, startsAtCall bool) (places []place, links []link) {
	const mostFrames = 64
	belowMain := 0
	for _, frame := range frames[:min(len(frames), mostFrames)] {
		at := p.locate(frame.Place)
		if startsAtCall || frame.Place != frames[0].Place {
			at = p.callBefore(at)
		}
		l := p.link(at)
		if frame.IsInlined {
			l.Name = visible(frame.Function)
		}
		if frame.File != "" {
			l.Line = fmt.Sprintf("%s:%d", visible(path.Base(frame.File)), frame.Line)
		}
		places, links = append(places, at), append(links, l)
		if at.block != nil && at.block.Function == p.modules[0].graph.Main {
			belowMain = len(places)
		}
	}
	return places[:cmp.Or(belowMain, len(places))], links[:cmp.Or(belowMain, len(links))]
}

func (p *program) callBefore(at place) place {
	for _, m := range p.modules {
		if !strings.HasPrefix(at.where, m.name+"+0x") {
			continue
		}
		// The return address of a call that never returns may bear the next function's name.
		if call := (place{addr: at.addr - 1}).in(m); call.block != nil {
			return p.placeOf(call.block, call.addr)
		}
	}
	return at
}

func (p *program) placeOf(b *cfg.Block, addr uint64) place {
	return place{where: fmt.Sprintf("%s+%#x", p.owners[b.Function].name, addr), block: b, addr: addr}
}

func (p *program) idOf(f *cfg.Function) string {
	return fmt.Sprintf("%d-%x", p.owners[f].index, f.Addr)
}

// href is read by viewer.js.
func (p *program) href(b *cfg.Block, addr uint64) string {
	return fmt.Sprintf("#code/%s/%x", p.idOf(b.Function), addr)
}

func nameOf(b *cfg.Block, addr uint64) string {
	switch f := b.Function; {
	case addr > f.Addr:
		return fmt.Sprintf("%s+%#x", visible(f.Name()), addr-f.Addr)
	case addr < f.Addr: // a cold part
		return fmt.Sprintf("%s at %#x", visible(f.Name()), addr)
	default:
		return visible(f.Name())
	}
}

// link also puts the place's function among the first to be shown.
func (p *program) link(at place) link {
	switch {
	case at.block == nil && at.symbol == "":
		return link{Name: visible(at.where)}
	case at.block == nil:
		return link{Name: visible(at.symbol), Where: visible(at.where)}
	}
	f := at.block.Function
	p.linked[f] = true
	l := link{Name: visible(at.symbol), Where: visible(at.where), Href: p.href(at.block, at.addr)}
	if l.Name == "" {
		l.Name = nameOf(at.block, at.addr)
	}
	if p.owners[f].index == 0 {
		l.Where = fmt.Sprintf("%#x", at.addr)
	}
	if file, line, ok := p.owners[f].debug.LineAt(at.addr); ok {
		l.Line = fmt.Sprintf("%s:%d", visible(path.Base(file)), line)
	}
	return l
}

func (p *program) links(places []place) (links []link) {
	for _, at := range places {
		links = append(links, p.link(at))
	}
	return links
}

// mark leaves a remark at a place, and returns a link to it.
func (p *program) mark(at place, kind, text string) link {
	if at.block != nil {
		f, m := at.block.Function, mark{fmt.Sprintf("%x", at.addr), kind, visible(text)}
		if !slices.Contains(p.marks[f], m) {
			p.marks[f] = append(p.marks[f], m)
		}
	}
	return p.link(at)
}
