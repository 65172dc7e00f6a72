package ir

import (
	"fmt"
	"strings"

	"github.com/binexec/binexec/lift/bv"
)

var faultNames = [...]string{
	FaultPage: "#PF", FaultDivide: "#DE", FaultProtection: "#GP", FaultOpcode: "#UD", FaultBreakpoint: "#BP",
	FaultX87: "#MF", FaultSIMD: "#XM", FaultUnmodelled: "unmodelled",
}

func (f Fault) String() string { return faultNames[f] }

var exitNames = [...]string{
	ExitJump: "jump", ExitBranch: "branch", ExitCall: "call", ExitReturn: "return", ExitSyscall: "syscall",
	ExitCPUID: "cpuid", ExitXGetBV: "xgetbv", ExitTimestamp: "timestamp", ExitFault: "fault", ExitUnknown: "unknown",
}

func (k ExitKind) String() string { return exitNames[k] }

// String lists the statements of each instruction under its address.
func (b *Block) String() string {
	return b.Listing(func(addr uint64) string { return fmt.Sprintf("%#x:", addr) })
}

// Listing lists the statements of each instruction, indented, under the line that heading gives for its address.
func (b *Block) Listing(heading func(addr uint64) string) string {
	var out strings.Builder
	next := 0
	for inst, addr := range b.Insts {
		fmt.Fprintln(&out, heading(addr))
		for ; next < len(b.Stmts) && int(b.Stmts[next].Inst) == inst; next++ {
			if b.Stmts[next].Kind != Const { // constants are shown where they are used
				fmt.Fprintf(&out, "    %s\n", b.stmtText(Value(next)))
			}
		}
	}
	fmt.Fprintf(&out, "    %s\n", b.exitText())
	return out.String()
}

func (b *Block) valueText(v Value) string {
	if s := &b.Stmts[v]; s.Kind == Const {
		return fmt.Sprintf("%#x", s.Literal)
	}
	return fmt.Sprintf("t%d", v)
}

func (b *Block) stmtText(v Value) string {
	s := &b.Stmts[v]
	var args []string
	for _, operand := range s.Operands() {
		args = append(args, b.valueText(operand))
	}
	name := s.Op.String()
	switch s.Kind {
	case Put:
		return fmt.Sprintf("%v = %s", s.Reg, args[0])
	case Store:
		return fmt.Sprintf("[%s]:%d = %s", args[0], s.Width, args[1])
	case Trap:
		return fmt.Sprintf("trap %v if %s", s.Fault, strings.Join(args, ", raising "))
	case Get:
		return fmt.Sprintf("t%d:64 = %v", v, s.Reg)
	case Load:
		return fmt.Sprintf("t%d:%d = [%s]", v, s.Width, args[0])
	case Packed:
		name = fmt.Sprintf("%v.%dx%d", s.Op, s.Lane, 64/s.Lane)
	case SignBits:
		name = fmt.Sprintf("signbits.%d", s.Lane)
	case Interleave:
		name = fmt.Sprintf("interleave.%d", s.Lane)
	case Unspecified:
		name = "unspecified"
	case Call:
		name = s.Func.String()
	case Compute:
		if s.Op == bv.Extract {
			args = append(args, fmt.Sprint(s.Low))
		}
	}
	return fmt.Sprintf("t%d:%d = %s %s", v, s.Width, name, strings.Join(args, ", "))
}

func (b *Block) exitText() string {
	switch exit := &b.Exit; {
	case exit.Kind == ExitBranch:
		return fmt.Sprintf("branch %s if %s, else %#x", b.valueText(exit.Target), b.valueText(exit.Cond), b.End)
	case exit.HasTarget():
		return fmt.Sprintf("%v %s", exit.Kind, b.valueText(exit.Target))
	case exit.Kind == ExitFault:
		return fmt.Sprintf("fault %v", exit.Fault)
	case exit.Kind == ExitUnknown:
		return "unknown " + exit.Text
	}
	return b.Exit.Kind.String()
}
