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

// rules are the Chooser of the calls that a user has named.
type rules []rule

// A rule names calls of one function.
type rule struct {
	entries []uint64
	returns map[uint64]bool // nil for all calls
}

// Skips implements Chooser.
func (n rules) Skips(callee, returnAddress uint64) bool {
	return slices.ContainsFunc(n, func(r rule) bool {
		return slices.Contains(r.entries, callee) && (r.returns == nil || r.returns[returnAddress])
	})
}

// Recovered implements Chooser.
func (rules) Recovered(uint64, int) {}

// parseRule reads FUNCTION or FUNCTION@CALLSITE. A call site is a calling function, a source line or
// the address of a call. base is where the user's disassembler put the program, or zero.
func parseRule(text string, program *guest.Program, base uint64) (rule, error) {
	name, site, hasSite := strings.Cut(text, "@")
	entries, err := target.EntryPlaces(name, program, base)
	if err != nil {
		return rule{}, err
	}
	var r rule
	for _, p := range entries {
		r.entries = append(r.entries, p.Module.Bias+p.Addr)
	}
	if !hasSite {
		return r, nil
	}
	t, err := target.Parse(site, program, base)
	if err != nil {
		return rule{}, fmt.Errorf("call site: %w", err)
	}
	r.returns = map[uint64]bool{}
	for _, p := range t.Places {
		for _, addr := range returnsAt(p, isLine(site)) {
			r.returns[p.Module.Bias+addr] = true
		}
	}
	if len(r.returns) == 0 {
		return rule{}, errors.New("there is no call at that site; name a calling function, a source line or the address of a call")
	}
	return r, nil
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
