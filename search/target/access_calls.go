package target

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/world"
)

// addCallChecks judges a call of the C library by what the standard says of it, as a sanitizer does.
func (a *badAccess) addCallChecks(in *instruction) {
	b := in.block
	if a.Variable == "" || in.addr != b.Last || b.Kind != cfg.Call && b.Kind != cfg.TailCall {
		return
	}
	name := cmp.Or(b.Import, cmp.Or(b.Callee, new(cfg.Function)).Name())
	name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimLeft(name, "_"), "@plt"), "_chk")
	is := func(names string) bool { return slices.Contains(strings.Fields(names), name) }
	frame := world.Frame{Location: world.Location{Address: in.end()}}
	add := func(at uint64, applies, writes bool, condition func(probe, overrun) *expr.Expr) {
		if applies && a.admits(!writes, writes) {
			a.add(at, frame, condition)
		}
	}
	const read, write = false, true
	add(in.addr, is("memcpy memmove mempcpy memset strncpy stpncpy"), write, counted(0, 2))
	add(in.addr, is("bzero explicit_bzero"), write, counted(0, 1))
	add(in.addr, is("memcmp bcmp"), read, counted(0, 2))
	add(in.addr, is("memcpy memmove mempcpy memcmp bcmp write send"), read, counted(1, 2))
	add(in.addr, is("strcpy stpcpy"), write, terminated(0, 1))
	add(in.addr, is("strlen strdup puts fputs"), read, terminated(0, 0))
	add(in.addr, is("strcpy stpcpy strcat"), read, terminated(1, 1))
	// How much these write shows only afterwards.
	returns := b.Kind == cfg.Call
	add(in.end(), returns && (is("strcat strncat gets fgets") || strings.HasSuffix(name, "scanf") || strings.HasSuffix(name, "sprintf") || strings.HasSuffix(name, "snprintf")),
		write, lostItsTerminator)
	add(in.end(), returns && is("read pread pread64 recv recvfrom fread"), write, returnedTooMuch)
}

func (p probe) argument(i int) *expr.Expr {
	return p.m.Reg(machine.ArgumentRegister(i)).Expr(p.Builder, 64)
}

// counted is for as many bytes at one argument as another says.
func counted(pointer, size int) func(probe, overrun) *expr.Expr {
	return func(p probe, o overrun) *expr.Expr {
		return p.And(p.isInside(o, p.argument(pointer)), p.touches(o, p.argument(pointer), p.argument(size)))
	}
}

// terminated is for as many bytes at one argument as the string at another has.
func terminated(pointer, text int) func(probe, overrun) *expr.Expr {
	return func(p probe, o overrun) *expr.Expr {
		addr, isKnown := p.argument(pointer).Const()
		source, hasSource := p.argument(text).Const()
		if !isKnown || !hasSource || addr-o.start >= o.size {
			return p.Bool(false)
		}
		return p.hasNoZero(source, o.start+o.offset-addr)
	}
}

func lostItsTerminator(p probe, o overrun) *expr.Expr {
	if o.offset != o.size {
		return p.Bool(false)
	}
	return p.hasNoZero(o.start, o.size)
}

func returnedTooMuch(p probe, o overrun) *expr.Expr {
	count := p.register(x86asm.RAX)
	return p.And(p.Ult(p.Const(o.offset, 64), count), p.Ult(count, p.Const(1<<63, 64)))
}

func (p probe) hasNoZero(addr, size uint64) *expr.Expr {
	const longest = 1 << 20
	all := p.Bool(size <= longest)
	for i := range min(size, longest) {
		v, ok := p.m.Memory().Load(addr+i, 1)
		if !ok || v.Sym == nil && v.Bits == 0 {
			return p.Bool(false)
		} else if v.Sym != nil {
			all = p.And(all, p.Not(p.EqConst(v.Sym, 0)))
		}
	}
	return all
}
