package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/ir"
)

func (t *table) addControl() {
	add := func(op x86asm.Op, flow flow, reads flagSet, lift func(*lifter)) {
		t.add(meaning{lift: lift, reads: reads, flow: flow, accepts: isNot16Bit}, op)
	}
	add(x86asm.JMP, flowJump, 0, func(l *lifter) { l.exit = ir.Exit{Kind: ir.ExitJump, Target: l.target()} })
	add(x86asm.CALL, flowJump, 0, (*lifter).call)
	add(x86asm.RET, flowUnknown, 0, (*lifter).ret)
	for _, c := range conditionals {
		add(c.jump, flowBranch, c.reads, func(l *lifter) { l.branch(l.holds(c.condition), l.target()) })
	}
	for _, op := range []x86asm.Op{x86asm.JRCXZ, x86asm.JECXZ} {
		add(op, flowBranch, 0, func(l *lifter) { l.branch(l.IsZero(l.get(l.counter())), l.target()) })
	}
	add(x86asm.LOOP, flowBranch, 0, func(l *lifter) { l.loop(l.Const(1, 1)) })
	add(x86asm.LOOPE, flowBranch, zero, func(l *lifter) { l.loop(l.flag(zero)) })
	add(x86asm.LOOPNE, flowBranch, zero, func(l *lifter) { l.loop(l.Not(l.flag(zero))) })
}

func (l *lifter) target() ir.Value {
	if target, direct := l.inst.Target(l.addr); direct {
		return l.Const(64, target)
	}
	return l.read(0)
}

func (l *lifter) branch(cond, target ir.Value) {
	l.exit = ir.Exit{Kind: ir.ExitBranch, Cond: cond, Target: target}
}

func (l *lifter) call() {
	l.exit = ir.Exit{Kind: ir.ExitCall, Target: l.target()}
	l.push(l.Const(64, l.next()))
}

func (l *lifter) ret() {
	l.exit = ir.Exit{Kind: ir.ExitReturn, Target: l.pop(64)}
	l.Put(ir.RSP, l.Offset(l.Get(ir.RSP), int64(uint16(l.immediate()))))
}

// counter returns the register that loops and repeated instructions count in.
func (l *lifter) counter() register { return lowPart(ir.RCX, uint8(l.inst.AddrSize)) }

func (l *lifter) loop(cond ir.Value) {
	remaining := l.Offset(l.get(l.counter()), -1)
	l.set(l.counter(), remaining)
	l.branch(l.And(l.Not(l.IsZero(remaining)), cond), l.target())
}
