package harness

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// A caller is the part of a driver that makes a Call. It keeps the input in rbx.
type caller struct {
	*driver
	taken     int              // bytes of the input
	callbacks map[int][]func() // land the references to each, by the size of the block that it returns
	marks     []func()         // land the calls of the places of Call.returns
}

func newCaller(d *driver) *caller { return &caller{driver: d, callbacks: map[int][]func(){}} }

// The caller's frame, from rsp up.
const (
	passedAt     = 0 // the arguments beyond the registers
	argumentsAt  = passedAt + mostArguments*wordSize
	unfinishedAt = argumentsAt + mostArguments*wordSize // the blocks whose members are being made
	sizesAt      = unfinishedAt + deepestBlock*wordSize // of the arguments' blocks, if they are recorded
	frameSize    = sizesAt + mostArguments*wordSize
)

const vectorArguments = 8

// makeCall emits the body of main. It frees nothing, since the function may have.
func (c *caller) makeCall() {
	c.immediate("4881ec", frameSize) // sub rsp
	if size := c.stated.InputSize(); size > 0 {
		c.emit("31ff") // xor edi, edi
		c.readMapped(uint32(size))
	}
	for i, a := range c.stated.arguments {
		c.build(a, 0)
		c.store(argumentsAt + i*wordSize)
		if c.stated.records {
			c.keepSize(i, a)
		}
	}
	c.callWith(c.stated.Function, len(c.stated.arguments))
	c.takeResult()
	c.immediate("4881c4", frameSize) // add rsp
}

// callWith calls a function with so many of the frame's arguments.
func (c *caller) callWith(function string, count int) {
	addr, isChosen, _ := findCalled(c.file, function) // planCall has found it
	if isChosen {
		c.call(callee{addr: addr})
		c.emit("4989c4") // mov r12, rax
	}
	loads := []string{"488bbc24", "488bb424", "488b9424", "488b8c24", "4c8b8424", "4c8b8c24"} // mov rdi, rsi, rdx, rcx, r8, r9
	for i := range max(count, len(loads)) {
		slot := argumentsAt + i*wordSize
		switch {
		case i >= count:
			c.emit([]string{"31ff", "31f6", "31d2", "31c9", "4531c0", "4531c9"}[i]) // xor, so that every run passes the same
		case i < len(loads):
			c.immediate(loads[i], uint32(slot))
		default:
			c.load(slot)
			c.store(passedAt + (i-len(loads))*wordSize)
		}
	}
	for i := range vectorArguments {
		c.emit(fmt.Sprintf("0f57%02x", 0xc0+9*i)) // xorps xmmN, xmmN
	}
	c.emit("31c0") // xor eax, eax
	if isChosen {
		c.emit("41ffd4") // call r12
	} else {
		c.call(callee{addr: addr})
	}
}

func (c *caller) store(slot int) { c.immediate("48898424", uint32(slot)) } // mov [rsp+slot], rax
func (c *caller) load(slot int)  { c.immediate("488b8424", uint32(slot)) } // mov rax, [rsp+slot]

// wide emits an instruction that ends in a 64-bit value.
func (c *caller) wide(digits string, value int64) {
	c.emit(digits)
	c.code = le.AppendUint64(c.code, uint64(value))
}

// build leaves an argument in rax.
func (c *caller) build(a argument, depth int) {
	from := uint32(c.taken)
	c.taken += a.ownInput()
	loadsUnsigned := map[int]string{1: "0fb683", 2: "0fb783", 4: "8b83", 8: "488b83"} // movzx rax, [rbx+from]
	switch a.kind {
	case number:
		c.wide("48b8", a.value) // mov rax
	case signed:
		c.immediate(map[int]string{1: "480fbe83", 2: "480fbf83", 4: "486383", 8: "488b83"}[a.size], from) // movsx
	case unsigned:
		c.immediate(loadsUnsigned[a.size], from)
	case ranged:
		c.immediate(loadsUnsigned[a.size], from)
		c.immediate("b9", a.span) // mov ecx
		c.emit("39c8")            // cmp eax, ecx
		c.emit("0f47c1")          // cmova eax, ecx
		c.wide("48b9", a.value)   // mov rcx
		c.emit("4801c8")          // add rax, rcx
	case callback:
		c.callbacks[a.size] = append(c.callbacks[a.size], c.forward("488d05")) // lea rax
	case nested, choice:
		c.immediate("4881ec", frameSize) // sub rsp
		if a.kind == nested {
			c.buildNested(a)
		} else {
			c.buildChoice(a, from)
		}
		c.immediate("4881c4", frameSize) // add rsp
	case text:
		c.buildString(from, a.size)
	case literal:
		c.build(argument{kind: template, data: append(a.data[:len(a.data):len(a.data)], 0), size: len(a.data) + 1}, depth)
	default:
		c.buildBlock(a, from, depth)
	}
}

func (c *caller) buildNested(a argument) {
	for i, passed := range a.inner {
		c.build(passed, 0)
		c.store(argumentsAt + i*wordSize)
	}
	c.callWith(a.function, len(a.inner))
	if i := a.kept(); i >= 0 {
		c.load(argumentsAt + i*wordSize)
	}
	if a.isFollowed {
		c.emit("488b00") // mov rax, [rax]
	}
	c.store(unfinishedAt)
	c.setMembers(a, 0)
}

// buildChoice takes the first option unless the byte is the number of another. It branches only round calls:
// otherwise it builds them all, so that paths part where the value is used, and not once for each choice beforehand.
func (c *caller) buildChoice(a argument, from uint32) {
	for i, option := range a.inner {
		// test leaves the carry clear if the byte picks this option.
		test := func() {
			c.immediate("0fb68b", from) // movzx ecx, byte [rbx+from]
			if i == 0 {
				c.emit("ffc9")                              // dec ecx
				c.immediate("81f9", uint32(len(a.inner)-1)) // cmp ecx
			} else {
				c.immediate("81f1", uint32(i)) // xor ecx
				c.emit("f7d9")                 // neg ecx
			}
		}
		if !a.has(func(b argument) bool { return b.kind == nested }) {
			if c.build(option, 0); i > 0 {
				test()
				c.immediate("480f428424", argumentsAt) // cmovc rax, [rsp+slot]
			}
			c.store(argumentsAt)
			continue
		}
		test()
		isOther := c.forward("0f82") // jc
		c.build(option, 0)
		isOther()
	}
}

func (c *caller) buildBlock(a argument, from uint32, depth int) {
	c.immediate("bf", uint32(a.size+a.padding)) // mov edi
	c.call(c.malloc)
	slot := unfinishedAt + depth*wordSize
	c.store(slot)
	if a.padding > 0 {
		c.immediate("488db8", uint32(a.size)) // lea rdi, [rax+size]
		c.immediate("b9", uint32(a.padding))  // mov ecx
		c.emit("31c0")                        // xor eax, eax
		c.emit("f3aa")                        // rep stosb
		c.load(slot)
	}
	c.immediate("b9", uint32(a.size)) // mov ecx
	switch {
	case a.kind == symbolic:
		c.copyInput(from)
	case a.kind == zeroed, a.kind == output && c.stated.records: // what malloc leaves may differ between builds
		c.emit("4889c7") // mov rdi, rax
		c.emit("31c0")   // xor eax, eax
		c.emit("f3aa")   // rep stosb
	}
	for offset, b := range a.data {
		c.immediate("c680", uint32(offset)) // mov byte [rax+offset]
		c.code = append(c.code, b)
	}
	for i, offset := range a.holes {
		c.immediate("0fb68b", from+uint32(i)) // movzx ecx, byte [rbx+from]
		c.immediate("8888", uint32(offset))   // mov [rax+offset], cl
	}
	c.setMembers(a, depth)
}

// setMembers finishes the block that the frame holds for a depth, and leaves it in rax.
func (c *caller) setMembers(a argument, depth int) {
	slot := unfinishedAt + depth*wordSize
	for _, m := range a.members {
		c.build(m.argument, depth+1)
		c.immediate("488b8c24", uint32(slot))   // mov rcx, [rsp+slot]
		c.immediate("488981", uint32(m.offset)) // mov [rcx+offset], rax
	}
	c.load(slot)
}

// copyInput copies rcx bytes to rax.
func (c *caller) copyInput(from uint32) {
	c.emit("4889c7")            // mov rdi, rax
	c.immediate("488db3", from) // lea rsi, [rbx+from]
	c.emit("f3a4")              // rep movsb
}

// buildString ends the block with the string, so that a read beyond its NUL is an error at any length.
func (c *caller) buildString(from uint32, most int) {
	c.emit("4531e4") // xor r12d, r12d
	again := c.here()
	c.immediate("4981fc", uint32(most)) // cmp r12
	isFull := c.forward("0f84")         // je
	c.immediate("420fb68423", from)     // movzx eax, byte [rbx+r12+from]
	c.emit("84c0")                      // test al, al
	hasEnded := c.forward("0f84")       // jz
	c.emit("49ffc4")                    // inc r12
	c.relative("e9", again)             // jmp
	isFull()
	hasEnded()
	c.emit("498d7c2401") // lea rdi, [r12+1]
	c.call(c.malloc)
	c.emit("42c6042000") // mov byte [rax+r12], 0
	c.emit("4c89e1")     // mov rcx, r12
	c.copyInput(from)
}

// takeResult keeps the result in r13, and goes through the place of each value that it has.
func (c *caller) takeResult() {
	width := c.stated.width
	c.emit(map[int]string{1: "480fbec0", 2: "480fbfc0", 4: "4863c0"}[width]) // movsx rax
	c.emit("4989c5")                                                         // mov r13, rax
	var unmet []func()
	for i, a := range c.stated.arguments {
		if a.then != nil {
			c.load(argumentsAt + i*wordSize)
			c.emit("488b00")                         // mov rax, [rax]
			c.wide("48b9", a.then.value)             // mov rcx
			c.emit("4829c8")                         // sub rax, rcx
			c.immediate("b9", a.then.span)           // mov ecx
			c.emit("4839c8")                         // cmp rax, rcx
			unmet = append(unmet, c.forward("0f87")) // ja
		}
	}
	for _, value := range c.stated.returns {
		forms := []int64{value}
		if width > 0 {
			forms[0] = value << (64 - 8*width) >> (64 - 8*width)
		} else if value < 0 && value >= math.MinInt32 {
			forms = append(forms, int64(uint32(value))) // as an int leaves it
		}
		var calls []func()
		for _, form := range forms {
			c.wide("48b9", form)         // mov rcx
			c.emit("4939cd")             // cmp r13, rcx
			differs := c.forward("0f85") // jne
			calls = append(calls, c.forward("e8"))
			differs()
		}
		c.marks = append(c.marks, func() { landAll(calls) })
	}
	landAll(unmet)
	if c.printf.addr != 0 {
		c.printResults()
	}
	if c.stated.records {
		c.record()
	}
}

func landAll(jumps []func()) {
	for _, land := range jumps {
		land()
	}
}

func (c *caller) printResults() {
	if c.stated.width == 0 {
		// What would be a slightly negative int is taken for one.
		c.emit("4c89e8")             // mov rax, r13
		c.emit("48c1e810")           // shr rax, 16
		c.immediate("483d", 0xffff)  // cmp rax
		isOther := c.forward("0f85") // jne
		c.emit("4d63ed")             // movsxd r13, r13d
		isOther()
	}
	if c.stated.width != noResult {
		c.print("return:%ld\n")
	}
	for i, a := range c.stated.arguments {
		if a.kind == reference {
			c.load(argumentsAt + i*wordSize)
			c.emit("4c8b28") // mov r13, [rax]
			c.print(fmt.Sprintf("argument %d: &%%ld\n", i+1))
		}
	}
}

// print formats r13.
func (c *caller) print(format string) {
	c.build(argument{kind: literal, data: []byte(format)}, 0)
	c.emit("4889c7") // mov rdi, rax
	c.emit("4c89ee") // mov rsi, r13
	c.emit("31c0")   // xor eax, eax
	c.call(c.printf)
}

// finish ends the code with the places of the results, of one byte each, which is how ReturnPlace finds them.
func (c *caller) finish() {
	for _, size := range slices.Sorted(maps.Keys(c.callbacks)) {
		if landAll(c.callbacks[size]); size == 0 {
			c.emit("31c0") // xor eax, eax
		} else {
			c.immediate("4881ec", frameSize+wordSize) // sub rsp
			c.build(argument{kind: zeroed, size: size}, 0)
			c.immediate("4881c4", frameSize+wordSize) // add rsp
		}
		c.emit("c3") // ret
	}
	for _, land := range c.marks {
		land()
		c.emit("c3") // ret
	}
}
