package ehframe

import "fmt"

// DWARF numbers the registers rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, and then the return address.
const (
	RBP           = 6
	RSP           = 7
	ReturnAddress = 16
	NumRegisters  = 17
)

// A RuleKind says how to recover a value of the caller's.
type RuleKind uint8

// The kinds of rule. CFA is the canonical frame address: rsp before the call.
const (
	Unchanged    RuleKind = iota
	Undefined             // lost; for the return address, the end of the stack
	AtOffset              // saved at CFA + Offset
	IsOffset              // equal to CFA + Offset
	InRegister            // equal to Register + Offset
	AtExpression          // saved at the address that Expression computes from the CFA
	IsExpression          // equal to what Expression computes
)

// A Rule recovers one value.
type Rule struct {
	Kind       RuleKind
	Register   uint64
	Offset     int64
	Expression []byte // a DWARF expression
}

// A Row holds the rules that apply at one instruction.
type Row struct {
	CFA       Rule // InRegister or IsExpression
	Registers [NumRegisters]Rule
}

// The call frame instructions (DW_CFA). The first three hold an operand in their low six bits.
const (
	opAdvance = 0x40
	opOffset  = 0x80
	opRestore = 0xc0

	opNop             = 0x00
	opSetLocation     = 0x01
	opAdvance1        = 0x02
	opAdvance2        = 0x03
	opAdvance4        = 0x04
	opOffsetExtended  = 0x05
	opRestoreExtended = 0x06
	opUndefined       = 0x07
	opSameValue       = 0x08
	opRegister        = 0x09
	opRememberState   = 0x0a
	opRestoreState    = 0x0b
	opCFA             = 0x0c
	opCFARegister     = 0x0d
	opCFAOffset       = 0x0e
	opCFAExpression   = 0x0f
	opExpression      = 0x10
	opOffsetSigned    = 0x11
	opCFASigned       = 0x12
	opCFAOffsetSigned = 0x13
	opValue           = 0x14
	opValueSigned     = 0x15
	opValueExpression = 0x16
	opArgumentsSize   = 0x2e
	opOffsetNegated   = 0x2f
)

const maxRemembered = 64

// RowAt returns the rules at addr, which f must cover.
func (f *Frame) RowAt(addr uint64) (Row, error) {
	m := interpreter{common: f.common, location: f.Addr}
	ok := m.run(f.common.program, addr)
	m.initial = m.row
	if !ok || !m.run(f.program, addr) {
		return Row{}, fmt.Errorf("the unwind rules of the code at %#x are damaged", f.Addr)
	}
	return m.row, nil
}

type interpreter struct {
	*common
	reader
	location     uint64
	row, initial Row
	remembered   []Row
}

func (m *interpreter) run(program reader, addr uint64) bool {
	for m.reader = program; m.more() && m.location <= addr; {
		switch op := m.byte(); op & 0xc0 {
		case opAdvance:
			m.location += uint64(op&0x3f) * m.codeAlign
		case opOffset:
			m.set(uint64(op&0x3f), Rule{Kind: AtOffset, Offset: m.unsignedOffset()})
		case opRestore:
			m.restore(uint64(op & 0x3f))
		default:
			m.step(op)
		}
	}
	return !m.failed
}

func (m *interpreter) step(op byte) {
	switch op {
	case opNop:
	case opArgumentsSize:
		m.uleb()
	case opSetLocation:
		m.location = m.pointer(m.addressEncoding)
	case opAdvance1, opAdvance2, opAdvance4:
		m.location += m.fixed(1<<(op-opAdvance1)) * m.codeAlign
	case opRestoreExtended:
		m.restore(m.uleb())
	case opRememberState:
		if m.remembered = append(m.remembered, m.row); len(m.remembered) > maxRemembered {
			m.fail()
		}
	case opRestoreState:
		if last := len(m.remembered) - 1; last >= 0 {
			m.row, m.remembered = m.remembered[last], m.remembered[:last]
		} else {
			m.fail()
		}
	case opCFA:
		m.row.CFA = Rule{Kind: InRegister, Register: m.uleb(), Offset: int64(m.uleb())}
	case opCFASigned:
		m.row.CFA = Rule{Kind: InRegister, Register: m.uleb(), Offset: m.signedOffset()}
	case opCFARegister:
		m.row.CFA = Rule{Kind: InRegister, Register: m.uleb(), Offset: m.row.CFA.Offset}
	case opCFAOffset:
		m.row.CFA.Offset = int64(m.uleb())
	case opCFAOffsetSigned:
		m.row.CFA.Offset = m.signedOffset()
	case opCFAExpression:
		m.row.CFA = Rule{Kind: IsExpression, Expression: m.expression()}
	default:
		register := m.uleb()
		m.set(register, m.registerRule(op))
	}
}

func (m *interpreter) registerRule(op byte) Rule {
	switch op {
	case opUndefined:
		return Rule{Kind: Undefined}
	case opSameValue:
		return Rule{Kind: Unchanged}
	case opRegister:
		return Rule{Kind: InRegister, Register: m.uleb()}
	case opOffsetExtended:
		return Rule{Kind: AtOffset, Offset: m.unsignedOffset()}
	case opOffsetSigned:
		return Rule{Kind: AtOffset, Offset: m.signedOffset()}
	case opOffsetNegated:
		return Rule{Kind: AtOffset, Offset: -m.unsignedOffset()}
	case opValue:
		return Rule{Kind: IsOffset, Offset: m.unsignedOffset()}
	case opValueSigned:
		return Rule{Kind: IsOffset, Offset: m.signedOffset()}
	case opExpression:
		return Rule{Kind: AtExpression, Expression: m.expression()}
	case opValueExpression:
		return Rule{Kind: IsExpression, Expression: m.expression()}
	}
	m.fail()
	return Rule{}
}

func (m *interpreter) unsignedOffset() int64 { return int64(m.uleb()) * m.dataAlign }
func (m *interpreter) signedOffset() int64   { return m.sleb() * m.dataAlign }
func (m *interpreter) expression() []byte    { return m.take(m.uleb()).data }

// set ignores the vector registers, which no unwinder needs.
func (m *interpreter) set(register uint64, rule Rule) {
	if register < NumRegisters {
		m.row.Registers[register] = rule
	}
}

func (m *interpreter) restore(register uint64) {
	if register < NumRegisters {
		m.row.Registers[register] = m.initial.Registers[register]
	}
}
