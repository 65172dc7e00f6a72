package linux

import (
	"slices"
	"strings"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// The paths through the host's directories are countless, so there are limits. Beyond
// them, one existing name stands for all, at a gap.
const (
	// maxCandidates is how many entries of a directory a symbolic name is forked over.
	maxCandidates = 32
	// maxTail is how many bytes may follow a symbolic slash for the forking to go on.
	maxTail = 3
	// maxExcluded is how many entries a name can be told from.
	maxExcluded = 256
)

// A nameChooser splits the values of a symbolic path into classes that a call treats alike.
type nameChooser struct {
	*call
	from vfs.Origin
	why  purpose
	done string
	rest memory.Bytes // ends in a NUL
	// isWide says that the rest is long and follows a symbolic slash.
	isWide bool
}

// A candidate is an entry that the next name is if a condition holds.
type candidate struct {
	name string
	cond *expr.Expr
}

func (n *nameChooser) take(text string, size int) {
	n.done, n.rest = n.done+text, n.rest.Slice(size, n.rest.Len())
}

func (n *nameChooser) nextIs(value byte) bool { return n.equals(n.rest.At(0), uint64(value)) }

func (n *nameChooser) choose() string {
	for !n.nextIs(0) {
		if n.nextIs('/') {
			if n.isWide {
				return n.pin()
			}
			isSymbolic := n.rest.At(0).Sym != nil
			n.take("/", 1)
			if n.isWide = isSymbolic && n.rest.Len() > maxTail+1; isSymbolic && n.directory() == nil {
				return n.done + n.ending()
			}
			continue
		}
		if name, ok := n.concreteName(); ok {
			n.take(name, len(name))
			continue
		}
		if text, isWhole := n.chooseName(); isWhole {
			return text
		}
	}
	return n.done
}

// ending completes a path whose last slash follows something that is no directory to search.
// The slash may be a trailing one, and then the call can still act on that.
func (n *nameChooser) ending() string {
	if at, err := n.fs.Locate(n.from, n.done, false); err != nil || at.Node == nil && n.why == toFind {
		return ""
	}
	if n.m.Branch(n.holdsAnotherName(true)) {
		return vfs.Unused
	}
	return ""
}

// chooseName takes the next name, or returns the whole path.
func (n *nameChooser) chooseName() (text string, isWhole bool) {
	dir := n.directory()
	if dir == nil {
		return n.done + vfs.Unused, true
	}
	candidates, ok := n.candidates(dir)
	if !ok {
		return n.pin(), true
	}
	if n.isWide || len(candidates) > maxCandidates {
		b := n.m.Exprs()
		exists := b.Bool(false)
		for _, c := range candidates {
			exists = b.Or(exists, c.cond)
		}
		if n.m.Branch(exists) {
			return n.pin(), true
		}
		return n.freeName(dir), true
	}
	for _, c := range candidates {
		switch {
		case !n.m.Branch(c.cond):
		case !vfs.IsPlaceholder(c.name):
			n.take(c.name, len(c.name))
			return "", false
		case !n.m.Branch(n.holdsSlash()):
			return n.done + c.name, true // whatever its length
		default:
			n.take(c.name, n.fs.SpellOut(c.name).Len())
			return "", false
		}
	}
	return n.freeName(dir), true
}

// directory returns the one in which the next name is looked up, or nil if the path has failed already.
func (n *nameChooser) directory() *vfs.Node {
	dir, _ := n.fs.Find(n.from, n.done+".", true)
	return dir
}

func (n *nameChooser) concreteName() (string, bool) {
	for i := 0; n.rest.At(i).Sym == nil; i++ {
		if n.rest.Data[i] == 0 || n.rest.Data[i] == '/' {
			return string(n.rest.Data[:i]), true
		}
	}
	return "", false
}

// candidates returns the entries that the next name can be, unless they are too many or unknown.
func (n *nameChooser) candidates(dir *vfs.Node) (found []candidate, ok bool) {
	entries, err := n.fs.Entries(dir)
	if err != nil || dir.InProc() {
		return nil, false
	}
	settled := memory.Bytes{Data: slices.Clone(n.rest.Data), Sym: make([]*expr.Expr, n.rest.Len())}
	for i := range n.rest.Len() {
		v := n.m.Settle(n.rest.At(i))
		settled.Data[i], settled.Sym[i] = byte(v.Bits), v.Sym
	}
	for _, e := range append([]vfs.Entry{{Name: "."}, {Name: ".."}}, entries...) {
		spelling := settled
		if vfs.IsPlaceholder(e.Name) {
			spelling = n.rest // as that was when it was made, so that a repeat needs no solver
		} else if len(e.Name) >= n.rest.Len() {
			continue
		}
		cond := vfs.SameName(n.m.Exprs(), spelling, n.fs.Spelling(e.Name))
		if bit, isConstant := cond.Const(); !isConstant || bit != 0 {
			found = append(found, candidate{e.Name, cond})
		}
		if len(found) > maxExcluded {
			return nil, false
		}
	}
	return found, true
}

// freeName completes a path whose next name dir does not hold.
func (n *nameChooser) freeName(dir *vfs.Node) string {
	if b := n.m.Exprs(); n.rest.Len() > world.MaxName+1 {
		fits := b.Bool(false)
		for i := range world.MaxName + 1 {
			fits = b.Or(fits, vfs.EndsName(b, n.rest.At(i)))
		}
		if !n.m.Branch(fits) {
			return n.done + strings.Repeat(vfs.Unused, world.MaxName+1)
		}
	}
	switch {
	case n.why == toFind, n.why == toRemove && !dir.ReadOnly():
		return n.done + vfs.Unused
	case !n.m.Branch(n.holdsSlash()):
		return n.done + n.fs.Placeholder(n.rest)
	case n.m.Branch(n.holdsAnotherName(false)):
		return n.done + vfs.Unused + "/" + vfs.Unused
	}
	return n.done + n.fs.Placeholder(n.rest) + "/"
}

// holdsSlash returns the condition that the rest has a slash before it ends.
func (n *nameChooser) holdsSlash() *expr.Expr {
	b := n.m.Exprs()
	cond := b.Bool(false)
	for i := n.rest.Len() - 1; i >= 0; i-- {
		v := n.rest.At(i)
		cond = b.Or(isByte(b, v, '/'), b.And(b.Not(isByte(b, v, 0)), cond))
	}
	return cond
}

// holdsAnotherName returns the condition that a name follows a slash in the rest, or the one just before it.
func (n *nameChooser) holdsAnotherName(afterSlash bool) *expr.Expr {
	b := n.m.Exprs()
	cond := b.Bool(false)
	for i := n.rest.Len() - 1; i >= 0; i-- {
		v, follows := n.rest.At(i), b.Bool(afterSlash)
		if i > 0 {
			follows = isByte(b, n.rest.At(i-1), '/')
		}
		cond = b.And(b.Not(isByte(b, v, 0)), b.Or(b.And(follows, b.Not(isByte(b, v, '/'))), cond))
	}
	return cond
}

func (n *nameChooser) pin() string { return n.done + string(n.pinBytes(n.rest, true, "path name")) }
