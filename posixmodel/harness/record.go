package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/cfgrecover/debuginfo"
)

// Recorded returns a call that prints its result and its blocks, in the same way in two builds for which it was planned.
// result is "void", an integer type such as "i32", or empty for what either build declares.
func Recorded(old, current *Call, result string) (*Call, error) {
	c := *current
	c.records = true
	for i, a := range c.arguments {
		if a.has(func(b argument) bool { return b.kind == nested || b.kind == choice }) {
			return nil, fmt.Errorf("--call %s: argument %d has a call or a choice, whose blocks cannot be compared", c.Function, i+1)
		}
		if slices.ContainsFunc(a.members, func(m member) bool { return m.isBlock() || m.kind == callback }) ||
			a.isBlock() && (old.holdsAddresses(i) || current.holdsAddresses(i)) {
			return nil, fmt.Errorf("--call %s: the block of argument %d holds addresses, which two builds need not share", c.Function, i+1)
		}
	}
	if result != "" {
		if c.width = map[string]int{"void": noResult, "i8": 1, "i16": 2, "i32": 4, "i64": 8}[result]; c.width == 0 {
			return nil, fmt.Errorf("--result %+q: write void, i8, i16, i32 or i64", result)
		}
		return &c, nil
	}
	var err error
	switch c.width = cmp.Or(current.width, old.width); {
	case old.declared == nil && current.declared == nil:
		err = errors.New("no DWARF says what it returns")
	case old.hasOpaqueResult() || current.hasOpaqueResult():
		err = errors.New("only an integer result can be compared")
	case c.width != cmp.Or(old.width, c.width):
		err = errors.New("the builds declare different results")
	default:
		return &c, nil
	}
	return nil, fmt.Errorf("--call %s: %w; add --result i32 for an int, i8, i16 or i64 for other integers, or void to leave it out", c.Function, err)
}

func (a *argument) isBlock() bool {
	return !slices.Contains([]argumentKind{number, signed, unsigned, ranged, callback}, a.kind)
}

func (c *Call) hasOpaqueResult() bool {
	if c.declared == nil || c.declared.Result == nil {
		return false
	}
	return c.width <= 0 || c.declared.Result.Kind == debuginfo.PointerType
}

// holdsAddresses reports whether an argument is declared to point to pointers that the function may set.
func (c *Call) holdsAddresses(argument int) bool {
	if c.declared == nil {
		return false
	}
	passed := slices.DeleteFunc(slices.Clone(c.declared.Parameters), func(m debuginfo.Member) bool { return m.Kind == debuginfo.FloatType })
	return argument < len(passed) && hasPointer(passed[argument].Target)
}

func hasPointer(t *debuginfo.Type) bool {
	return t != nil && !t.IsConst &&
		(t.Kind == debuginfo.PointerType || slices.ContainsFunc(t.Members, func(m debuginfo.Member) bool { return hasPointer(m.Type) }))
}

// keepSize notes the size of the argument that was just built.
func (c *caller) keepSize(i int, a argument) {
	switch a.kind {
	case text:
		c.emit("498d442401") // lea rax, [r12+1]
	case literal:
		c.wide("48b8", int64(len(a.data)+1)) // mov rax
	default:
		c.wide("48b8", int64(a.size+a.padding))
	}
	c.store(sizesAt + i*wordSize)
}

// record prints a line for the result in r13, and one for each block. Unlike printf, it takes one path for all values.
func (c *caller) record() {
	if c.fflush.addr != 0 { // so that what the function has printed comes first
		c.emit("31ff") // xor edi, edi
		c.call(c.fflush)
	}
	if width := c.stated.width; width > 0 {
		c.emit("4c89e8") // mov rax, r13
		c.emit("480fc8") // bswap rax
		c.store(unfinishedAt)
		c.immediate("488db424", uint32(unfinishedAt+wordSize-width)) // lea rsi, [rsp+slot]
		c.immediate("41bc", uint32(width))                           // mov r12d
		c.writeLine("return:0x")
	}
	for i, a := range c.stated.arguments {
		if a.isBlock() {
			c.immediate("488bb424", uint32(argumentsAt+i*wordSize)) // mov rsi, [rsp+slot]
			c.immediate("4c8ba424", uint32(sizesAt+i*wordSize))     // mov r12, [rsp+slot]
			c.writeLine(fmt.Sprintf("argument %d: ", i+1))
		}
	}
}

// writeLine prints a label, and the r12 bytes at rsi in hexadecimal. It leaves the heap as it is.
func (c *caller) writeLine(label string) {
	c.emit("4989f5") // mov r13, rsi
	c.writeText(label)
	again := c.here()
	c.emit("4d85e4")            // test r12, r12
	isDone := c.forward("0f84") // jz
	for i, nibble := range []string{"c1e804", "83e00f"} {
		c.emit("410fb64500")                      // movzx eax, byte [r13]
		c.emit(nibble)                            // shr eax, 4, or and eax, 15
		c.emit("8d4806")                          // lea ecx, [rax+6]
		c.emit("c1e904")                          // shr ecx, 4
		c.emit("6bc927")                          // imul ecx, ecx, 'a'-'0'-10
		c.emit("8d440830")                        // lea eax, [rax+rcx+'0']
		c.immediate("888424", uint32(passedAt+i)) // mov [rsp+slot], al
	}
	c.writePassed(2)
	c.emit("49ffc5")        // inc r13
	c.emit("49ffcc")        // dec r12
	c.relative("e9", again) // jmp
	isDone()
	c.writeText("\n")
}

func (c *caller) writeText(text string) {
	for i := range len(text) {
		c.immediate("c68424", uint32(passedAt+i)) // mov byte [rsp+slot]
		c.code = append(c.code, text[i])
	}
	c.writePassed(len(text))
}

// writePassed prints the bottom of the frame, which is free after the call.
func (c *caller) writePassed(size int) {
	c.immediate("bf", 1)              // mov edi
	c.immediate("488db424", passedAt) // lea rsi, [rsp+slot]
	c.immediate("ba", uint32(size))   // mov edx
	c.syscall(unix.SYS_WRITE)
}
