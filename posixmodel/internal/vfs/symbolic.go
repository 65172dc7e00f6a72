package vfs

import (
	"syscall"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

// PermissionBits is the width of a mode without its type.
const PermissionBits = 12

// A Decider gives conditions their value on one path, and counts its work.
type Decider interface {
	Exprs() *expr.Builder
	Branch(cond *expr.Expr) bool
	Spend(work uint64)
}

// A choice holds the forms that a file may yet take.
type choice struct {
	index *expr.Expr
	forms []world.Form
}

// Vary leaves it open which of some forms a regular file has, until a path leads to it.
func (fs *FS) Vary(n *Node, index *expr.Expr, forms []world.Form) {
	fs.edit(n).choice = &choice{index, forms}
}

// AddPermissions adds symbolic permissions to those that a new file has.
func (fs *FS) AddPermissions(n *Node, permissions *expr.Expr) {
	a, b := &fs.edit(n).attributes, fs.Decider.Exprs()
	a.Permissions = b.Or(permissions, b.Const(uint64(a.Mode&^syscall.S_IFMT), PermissionBits))
}

// settle returns the current version of a file, having decided its type.
func (fs *FS) settle(n *Node) *Node {
	if n = fs.current(n); n.choice == nil {
		return n
	}
	i, b := 0, fs.Decider.Exprs()
	for i < len(n.choice.forms)-1 && !fs.Decider.Branch(b.EqConst(n.choice.index, uint64(i))) {
		i++
	}
	n = n.inForm(n.choice.forms[i])
	fs.changed = fs.changed.with(n.id, n)
	if n.IsDir() {
		parent := *fs.current(n.parent)
		parent.attributes.Links++
		fs.changed = fs.changed.with(parent.id, &parent)
	}
	return n
}

func (n *Node) inForm(form world.Form) *Node {
	decided := *n
	if decided.choice = nil; form.Type == syscall.S_IFREG {
		return &decided
	}
	old := n.attributes
	decided.attributes, decided.content = ownAttributes(form.Type, old.Device, old.Number, old.Modified), content{}
	if form.Type == syscall.S_IFLNK {
		decided.attributes.Mode |= 0o777
		decided.fill(memory.Bytes{Data: []byte(form.Link)})
	} else {
		decided.attributes.Permissions = old.Permissions
	}
	return &decided
}

// tabulate returns a function of an undecided file's type.
func (c *choice) tabulate(b *expr.Builder, width uint8, value func(kind uint32) uint64) *expr.Expr {
	last := len(c.forms) - 1
	result := b.Const(value(c.forms[last].Type), width)
	for i, form := range c.forms[:last] {
		result = b.Select(b.EqConst(c.index, uint64(i)), b.Const(value(form.Type), width), result)
	}
	return result
}

// TypeOf returns the byte that a listing gives for a file's type. It decides nothing.
func (fs *FS) TypeOf(n *Node) memory.Value {
	listed := func(kind uint32) uint64 { return uint64(kind >> PermissionBits) }
	if n = fs.current(n); n.choice != nil {
		return memory.ValueOf(n.choice.tabulate(fs.Decider.Exprs(), 8, listed))
	}
	return memory.Concrete(listed(n.Type()))
}

// SymbolicLinkCount returns the 32 bits of a directory's link count if undecided files affect it, and else nil.
func (fs *FS) SymbolicLinkCount(dir *Node) (count *expr.Expr) {
	dir = fs.current(dir)
	for _, e := range dir.entries {
		c := fs.current(e.Node).choice
		if c == nil {
			continue
		}
		b := fs.Decider.Exprs()
		if count == nil {
			count = b.Const(uint64(dir.attributes.Links), 32)
		}
		count = b.Add(count, c.tabulate(b, 32, func(kind uint32) uint64 {
			if kind == syscall.S_IFDIR {
				return 1
			}
			return 0
		}))
	}
	return count
}

// hasBits reports whether the current version of a file has all the given bits in its mode.
func (fs *FS) hasBits(n *Node, bits uint32) bool {
	permissions := n.attributes.Permissions
	if permissions == nil {
		return n.attributes.Mode&bits == bits
	}
	b := fs.Decider.Exprs()
	cond := b.Bool(true)
	for bit := range uint8(PermissionBits) {
		if bits>>bit&1 != 0 {
			cond = b.And(cond, b.Extract(permissions, bit, 1))
		}
	}
	return fs.Decider.Branch(cond)
}

func (fs *FS) allows(n *Node, want Access) bool {
	if n.isOwned() {
		return fs.hasBits(n, uint32(want)<<6)
	}
	return n.foreign&want == want
}

// dropPrivileges clears the bits that do not survive a change, in a version that is being edited.
func (fs *FS) dropPrivileges(n *Node) {
	const groupExecuteBit = 3
	a := &n.attributes
	a.Mode &^= syscall.S_ISUID
	if a.Mode&syscall.S_IXGRP != 0 {
		a.Mode &^= syscall.S_ISGID
	}
	if a.Permissions != nil {
		b := fs.Decider.Exprs()
		without := func(bits uint64) *expr.Expr { return b.Const(0o7777&^bits, PermissionBits) }
		runsAsGroup := b.Extract(a.Permissions, groupExecuteBit, 1)
		a.Permissions = b.And(a.Permissions, b.Select(runsAsGroup, without(syscall.S_ISUID|syscall.S_ISGID), without(syscall.S_ISUID)))
	}
}
