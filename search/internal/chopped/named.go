package chopped

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/target"
)

// Named is the Chooser of the calls that a user has named.
type Named struct {
	Rules []Rule
}

// A Rule names calls of one function.
type Rule struct {
	Text    string
	Entries []uint64
	returns map[uint64]bool // nil for all calls
}

// Skips implements Chooser.
func (n *Named) Skips(callee, returnAddress uint64) bool {
	return slices.ContainsFunc(n.Rules, func(r Rule) bool {
		return slices.Contains(r.Entries, callee) && (r.returns == nil || r.returns[returnAddress])
	})
}

// Recovered implements Chooser.
func (*Named) Recovered(uint64, int) {}

// ParseRule reads FUNCTION or FUNCTION@CALLSITE. A call site is a calling function, a source line or
// the address of a call. base is where the user's disassembler put the program, or zero.
func ParseRule(text string, program *guest.Program, base uint64) (Rule, error) {
	name, site, hasSite := strings.Cut(text, "@")
	entries, err := target.EntryPlaces(name, program, base)
	if err != nil {
		return Rule{}, err
	}
	rule := Rule{Text: text}
	for _, p := range entries {
		rule.Entries = append(rule.Entries, p.Module.Bias+p.Addr)
	}
	if !hasSite {
		return rule, nil
	}
	t, err := target.Parse(site, program, base)
	if err != nil {
		return Rule{}, fmt.Errorf("call site: %w", err)
	}
	rule.returns = map[uint64]bool{}
	for _, p := range t.Places {
		for _, addr := range returnsAt(p, isLine(site)) {
			rule.returns[p.Module.Bias+addr] = true
		}
	}
	if len(rule.returns) == 0 {
		return Rule{}, errors.New("there is no call at that site; name a calling function, a source line or the address of a call")
	}
	return rule, nil
}

func isLine(site string) bool {
	i := strings.LastIndexByte(site, ':')
	return i > 0 && strings.Trim(site[i+1:], "0123456789 ") == ""
}

// returnsAt returns the return addresses of the calls on a place's line, in the function that it starts, or at it.
func returnsAt(p target.Place, byLine bool) (addrs []uint64) {
	within := p.Module.Graph().BlockAt(p.Addr)
	if within == nil {
		return nil
	}
	file, line, _ := p.Module.Debug.LineAt(p.Addr)
	for _, b := range within.Function.Blocks {
		if b.Kind != cfg.Call {
			continue
		}
		matches := p.Addr == within.Function.Addr || p.Addr == b.Last
		if byLine {
			callFile, callLine, _ := p.Module.Debug.LineAt(b.Last)
			matches = callFile == file && callLine == line
		}
		if matches {
			addrs = append(addrs, b.Addr+b.Size)
		}
	}
	return addrs
}
