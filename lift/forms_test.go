package lift

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/binexec/binexec/lift/ir"
)

// A form is a snippet of assembly to hold against the processor.
type form struct {
	code      string
	undefined flagSet
	needs     string                   // a feature, as /proc/cpuinfo names it
	prepare   func(*rand.Rand, *state) // makes a random state suitable
	alone     bool                     // it cannot be part of a longer block
	atomic    bool                     // it cannot be restarted between its stores
}

// with returns a form like f for each combination of the space-separated
// mnemonics and the operands, which are separated by bars.
func (f form) with(mnemonics, operands string) (forms []form) {
	for mnemonic := range strings.FieldsSeq(mnemonics) {
		for list := range strings.SplitSeq(operands, "|") {
			forms = append(forms, f.each(mnemonic+" "+list)...)
		}
	}
	return forms
}

// each returns a form like f for each snippet.
func (f form) each(snippets ...string) (forms []form) {
	for _, f.code = range snippets {
		forms = append(forms, f)
	}
	return forms
}

// operandSets gives, for each width, what A and B (registers) and M (memory) stand for.
var operandSets = map[int][][3]string{
	8:  {{"al", "dl", "byte ptr [rbx]"}, {"ah", "cl", "byte ptr [rbx+rbp+3]"}, {"sil", "r9b", "byte ptr [rbx-1]"}},
	16: {{"ax", "dx", "word ptr [rbx]"}, {"r8w", "cx", "word ptr [rbx+rbp*2+1]"}},
	32: {{"eax", "edx", "dword ptr [rbx]"}, {"esi", "r9d", "dword ptr [rbx+rbp*4-8]"}},
	64: {{"rax", "rdx", "qword ptr [rbx]"}, {"r8", "rcx", "qword ptr [rbx+rbp*8+4]"}},
}

// sized is like with, for each set of operands of the given widths.
func (f form) sized(mnemonics, operands string, widths ...int) (forms []form) {
	if widths == nil {
		widths = []int{8, 16, 32, 64}
	}
	for _, width := range widths {
		for _, set := range operandSets[width] {
			forms = append(forms, f.with(mnemonics, strings.NewReplacer("A", set[0], "B", set[1], "M", set[2]).Replace(operands))...)
		}
	}
	return forms
}

var conditionNames = map[string]flagSet{
	"o": overflow, "no": overflow, "b": carry, "ae": carry, "e": zero, "ne": zero, "be": carry | zero, "a": carry | zero,
	"s": sign, "ns": sign, "p": parity, "np": parity,
	"l": sign | overflow, "ge": sign | overflow, "le": zero | sign | overflow, "g": zero | sign | overflow,
}

var conditionOrder = strings.Fields("o no b ae e ne be a s ns p np l ge le g")

// The kinds of form that recur.
var (
	ordinary = form{}
	solitary = form{alone: true}
)

func allForms() []form {
	return slices.Concat(arithmeticForms(), shiftForms(), bitForms(), moveForms(), controlForms(), stringForms(),
		systemForms(), vectorForms(), floatingForms(), laterForms())
}

func arithmeticForms() []form {
	const binary = "A, B|A, A|A, M|M, B|A, 1|A, -128|A, 0|A, -1|M, 100"
	logic, product, quotient := form{undefined: adjust}, form{undefined: allFlags &^ (carry | overflow)}, form{undefined: allFlags}
	return slices.Concat(
		ordinary.sized("add sub cmp adc sbb", binary),
		logic.sized("and or xor test", binary),
		logic.with("and or xor", "rax, -0x1000|eax, 0x80000000|ah, al"),
		ordinary.with("add sub", "eax, 0x80000000|rdx, -0x80000000|ah, dh"),
		ordinary.sized("inc dec neg not", "A|M"),
		ordinary.sized("xadd cmpxchg xchg", "A, B|B, A|A, A|M, B|M, A"),
		solitary.with("xadd xchg", "[rbx], rbx|[rbx], ebx"),
		ordinary.with("lock", "add [rbx], eax|xadd [rbx], rdx|cmpxchg [rbx], ecx|dec dword ptr [rbx]"),
		product.sized("mul imul", "A|B|M"),
		product.sized("imul", "A, B|A, A|A, M|A, B, -3|A, M, 1000|A, B, 0|A, B, 1", 16, 32, 64),
		quotient.sized("div idiv", "B|M"),
		quotient.each("xor edx, edx; div ecx", "xor edx, edx; div rcx", "xor edx, edx; div cx", "movzx eax, al; div cl",
			"cdq; idiv ecx", "cqo; idiv rcx", "cwd; idiv cx", "cbw; idiv cl", "cqo; jmp 1f; 1: idiv rcx",
			"mov rdx, rax; sar rdx, 63; idiv rcx", "imul rsi; idiv rcx", "imul rcx; idiv rcx", "mul rsi; div rcx",
			"or rcx, -1; cqo; idiv rcx", "or ecx, -1; cdq; idiv ecx", "or rcx, -1; idiv rcx", "mov ecx, 1; idiv rcx"),
	)
}

func undefinedByShift(mnemonic string, width, count int) (undefined flagSet) {
	if count &= max(width, 32) - 1; count == 0 {
		return 0
	}
	if count != 1 {
		undefined |= overflow
	}
	if mnemonic[0] == 's' {
		undefined |= adjust
	}
	if mnemonic[:2] == "sh" && count >= width {
		undefined |= carry
	}
	return undefined
}

func shiftForms() (forms []form) {
	for mnemonic := range strings.FieldsSeq("shl shr sar rol ror rcl rcr shld shrd") {
		for _, width := range []int{8, 16, 32, 64} {
			double, source := len(mnemonic) == 4, ""
			if double {
				source = "B, "
			}
			for _, count := range []int{0, 1, 7, 8, 9, 16, 17, 31, 32, 63, 65} {
				if double && (width == 8 || width == 16 && count&31 > 16) { // the result is undefined
					continue
				}
				f := form{undefined: undefinedByShift(mnemonic, width, count)}
				forms = append(forms, f.sized(mnemonic, fmt.Sprintf("A, %s%d|M, %[1]s%[2]d", source, count), width)[1:3]...)
				f.prepare = func(_ *rand.Rand, s *state) { s[ir.RCX] = s[ir.RCX]&^0xff | uint64(count) }
				forms = append(forms, f.sized(mnemonic, fmt.Sprintf("A, %scl|M, %[1]scl", source), width)[1:3]...)
			}
			if !double || width > 16 {
				forms = append(forms, form{undefined: undefinedByShift(mnemonic, width, 31)}.sized(mnemonic, "A, "+source+"cl", width)...)
			}
		}
	}
	return append(forms, form{undefined: adjust}.each(".byte 0xd1, 0xf0", ".byte 0xf6, 0xc8, 0x81")...) // aliases of shl and test
}

func bitForms() []form {
	test := form{undefined: allFlags &^ (carry | zero)}
	farBit := form{undefined: test.undefined, prepare: func(rng *rand.Rand, s *state) { s[ir.RDX] = rng.Uint64N(2000) - 1000 }}
	return slices.Concat(
		test.sized("bt bts btr btc", "A, B|A, A|A, 5|M, 77", 16, 32, 64),
		farBit.with("bt bts btr btc", "[rbx], dx|[rbx], edx|[rbx+8], rdx"),
		form{undefined: allFlags &^ zero}.sized("bsf bsr", "A, B|A, A|A, M", 16, 32, 64),
		form{undefined: test.undefined, needs: "bmi1"}.sized("tzcnt", "A, B|A, M", 16, 32, 64),
		form{undefined: test.undefined, needs: "abm"}.sized("lzcnt", "A, B|A, M", 16, 32, 64),
		form{needs: "popcnt"}.sized("popcnt", "A, B|A, M", 16, 32, 64),
	)
}

func moveForms() []form {
	equalPair := func(rng *rand.Rand, s *state) {
		s[middleWord] = pick(rng, s[ir.RAX], s[ir.RDX]<<32|s[ir.RAX]&0xffffffff)
		s[middleWord+1] = pick(rng, s[ir.RDX], s[middleWord+1])
	}
	framed := form{prepare: func(_ *rand.Rand, s *state) { s[ir.RBP] = s[ir.RBX] }}
	highBits := form{prepare: func(rng *rand.Rand, s *state) { s[ir.RBX] |= rng.Uint64() << 32 }}
	forms := slices.Concat(
		ordinary.sized("mov", "A, B|A, A|A, M|M, B|A, -2|M, -2"),
		ordinary.with("mov", "rax, 0x123456789abcdef|eax, 0xfffffffe|al, ah|rax, fs:[rbx]|gs:[rbx+rbp], ecx|"+
			"rax, [rip+state+700]|[state+rbp*8+800], rdx|rax, fs:[state+800]|rax, [16]|[16], eax"),
		ordinary.with("movabs", "al, [state+800]|[state+800], rax|eax, gs:[state+800]"),
		highBits.with("mov", "rax, [ebx]|[ebx+ebp*4-4], edx|rax, fs:[ebx]|rax, [eip+state+700]"),
		ordinary.sized("movzx movsx", "A, cl|A, byte ptr [rbx]", 16, 32, 64),
		ordinary.sized("movzx movsx", "A, dx|A, word ptr [rbx]", 16, 32, 64),
		ordinary.each("movzx eax, dh", "movsxd rax, edx", "movsxd rax, dword ptr [rbx]", ".byte 0x63, 0xc2",
			"cbw", "cwde", "cdqe", "cwd", "cdq", "cqo", "xchg eax, r8d", "xchg ax, ax", "xchg al, ah", "xlatb",
			".byte 0x48, 0x66, 0x89, 0xd0", ".byte 0x41, 0x48, 0x89, 0xd0"), // a REX that is not last is ignored
		ordinary.sized("movnti", "M, B", 32, 64),
		form{needs: "movbe"}.sized("movbe", "A, M|M, B", 16, 32, 64),
		ordinary.sized("bswap", "A", 32, 64),
		ordinary.sized("lea", "A, [rdx]|A, [rax+rdx]|A, [rsi+rdx*8-77]|A, [rdx*4+5]|A, [eax+edx*2-1]|A, [rip+9]|A, fs:[rdx]", 16, 32, 64),
		form{prepare: equalPair}.each("cmpxchg8b [rbx]"),
		form{prepare: equalPair, atomic: true, needs: "cx16"}.each("lock cmpxchg16b [rbx]", "cmpxchg16b [rbx+8]"),
		solitary.with("push pop", "rax|r9|dx|rsp|sp|qword ptr [rbx]|word ptr [rbx]|qword ptr [rsp]|qword ptr [rsp+8]"),
		solitary.each("push -1", "push 0x12345678", "pushw -2", "enter 24, 0"),
		ordinary.each("push rax; pop rdx", "push rdx; mov eax, [rsp+4]; pop rdx"),
		framed.each("leave"),
	)
	for _, name := range conditionOrder {
		forms = slices.Concat(forms, ordinary.with("set"+name, "al|dh|byte ptr [rbx]"),
			ordinary.with("cmov"+name, "ax, dx|eax, edx|r8, [rbx]|eax, eax"))
	}
	return forms
}

func controlForms() []form {
	const skip = "1f; not rax; 1:"
	smallCount := form{prepare: func(rng *rand.Rand, s *state) { s[ir.RCX] = pick[uint64](rng, 0, 1, 2, 1<<32, 1<<32+1) }}
	return slices.Concat(
		ordinary.with("jmp j"+strings.Join(conditionOrder, " j"), skip),
		smallCount.with("jrcxz jecxz loop loope loopne", skip),
		smallCount.each("addr32 loop "+skip),
		solitary.each("call "+skip, "bnd jmp "+skip, "lea rdx, [rip+1f]; notrack jmp rdx; not rax; 1:",
			"lea rdx, [rip+1f]; call rdx; not rax; 1:", "lea rdx, [rip+1f]; push rdx; call [rsp]; not rax; 1:",
			"lea rdx, [rip+1f]; mov [rsp-8], rdx; call [rsp-8]; not rax; 1:", "lea rdx, [rip+1f]; push rdx; jmp [rsp]; not rax; 1:",
			"call 1f; jmp 2f; 1: ret; 2:", "call 1f; jmp 2f; 1: rep ret; 2:", "call 1f; jmp 2f; 1: ret 0x8010; 2:",
			".byte 0x66, 0x66, 0x48; call "+skip),
	)
}

func stringForms() (forms []form) {
	pointers := form{prepare: func(rng *rand.Rand, s *state) {
		s[ir.RSI], s[ir.RDI], s[ir.RCX] = s[ir.RBX]+8*rng.Uint64N(4), s[ir.RBX]+pick[uint64](rng, 0, 1, 8, 16), rng.Uint64N(6)
	}}
	idle := form{prepare: func(_ *rand.Rand, s *state) { s[ir.RCX] = 0 }} // the pointers are wild
	for operation := range strings.FieldsSeq("movs stos lods cmps scas") {
		for _, size := range "bwdq" {
			mnemonic := operation + string(size)
			forms = slices.Concat(forms, pointers.each(mnemonic, "rep "+mnemonic, "repne "+mnemonic, "addr32 rep "+mnemonic,
				".byte 0x64; "+mnemonic), idle.each("rep "+mnemonic))
		}
	}
	return append(forms, pointers.each("maskmovdqu xmm1, xmm2", "cmp eax, edx; rep cmpsb; seta al; sbb al, 0")...)
}

func systemForms() []form {
	inMemory := func(mask uint64) form {
		return form{prepare: func(_ *rand.Rand, s *state) { s[middleWord] &= mask }}
	}
	tameFlags := form{prepare: func(_ *rand.Rand, s *state) { s[wordMemory+stackOffset/8] &= 0xed7 }}
	image := form{prepare: func(rng *rand.Rand, s *state) {
		other := randomState(rng, 0)
		copy(s[middleWord:], other[wordFXSave:wordMemory])
	}}
	return slices.Concat(
		ordinary.each("nop", "nop dword ptr [rax+rax]", "nop ax", ".byte 0x0f, 0x19, 0xc0", "pause", "fwait", "endbr64", "endbr32",
			"rdsspq rax", "rdsspd eax", "lfence", "sfence", "mfence", "clflush [rbx]", "clc", "stc", "cmc", "cld", "std", "sahf",
			"fnstcw [rbx]"),
		ordinary.with("prefetch prefetchw prefetchnta prefetcht0 prefetcht1 prefetcht2", "[rax]"),
		form{needs: "clflushopt"}.each("clflushopt [rbx]"),
		form{needs: "clwb"}.each("clwb [rbx]"),
		form{needs: "fsgsbase"}.with("rdfsbase rdgsbase", "rax|edx"),
		solitary.each("lahf", "pushfq", "pushfw", "stmxcsr [rbx]", "fldcw [rbx]"),
		tameFlags.each("popfq", "popfw"),
		solitary.each("push 0x204202; popfq; pushw 0x202; popfw; pushfq; push 0x202; popfq"), // ID and NT
		inMemory(0xffff).each("ldmxcsr [rbx]"),
		inMemory(0x1ffff).each("ldmxcsr [rbx]"),
		// The last x87 instruction's addresses are not kept, and the mask of MXCSR depends on the vendor.
		solitary.with("fxsave fxsave64", "[rbx]; and qword ptr [rbx+8], 0; and qword ptr [rbx+16], 0; "+
			"and word ptr [rbx+6], 0; and word ptr [rbx+30], 0|[rbx+8]"),
		image.with("fxrstor fxrstor64", "[rbx]|[rbx+8]"),
		solitary.each("ud2", "ud1 eax, [rax]", "ud0 eax, [rax]", "int3", ".byte 0xcd, 3", "int 0x21", "int1", "hlt", "cli", "sti",
			"in al, dx", "out dx, al", "clts", "invd", "wbinvd", "rdmsr", "wrmsr", "swapgs", "insb", "insw", "insd",
			"outsb", "outsw", "outsd", "inc eax; ud2"),
		solitary.with(".byte", "0x06|0x27|0x60|0x82, 0, 0|0xd4, 0|0xd6|0xea|0xff, 0xff|0xfe, 0xd0|0x8d, 0xc0|0xf0, 0x01, 0xc0|"+
			"0xf0, 0x90|0x0f, 0x04|0x66, 0x0f, 0x12, 0xc1|0xc6, 0xc8, 0|0x66, 0xc5, 0xf8, 0x77|0xce|0x9a|0x61|0x3f|0x1e"),
	)
}

const (
	twoVectors = "xmm1, xmm2|xmm9, xmm9|xmm0, [rbx]"
	misaligned = "xmm1, [rbx+8]|xmm1, [rbx+rbp*4]"
)

const sse2Integers = "pand pandn por pxor andps andpd andnps andnpd orps orpd xorps xorpd " +
	"paddb paddw paddd paddq psubb psubw psubd psubq paddsb paddsw paddusb paddusw psubsb psubsw psubusb psubusw " +
	"pcmpeqb pcmpeqw pcmpeqd pcmpgtb pcmpgtw pcmpgtd pminub pmaxub pminsw pmaxsw pavgb pavgw " +
	"pmullw pmulhw pmulhuw pmuludq pmaddwd psadbw packsswb packuswb packssdw " +
	"punpcklbw punpcklwd punpckldq punpcklqdq punpckhbw punpckhwd punpckhdq punpckhqdq " +
	"unpcklps unpcklpd unpckhps unpckhpd"

func withImmediates(operands string, immediates ...int) string {
	var all []string
	for list := range strings.SplitSeq(operands, "|") {
		for _, immediate := range immediates {
			all = append(all, fmt.Sprint(list, ", ", immediate))
		}
	}
	return strings.Join(all, "|")
}

func vectorForms() []form {
	const shifts = "psllw pslld psllq psrlw psrld psrlq psraw psrad"
	return slices.Concat(
		ordinary.with("movaps movapd movdqa movups movupd movdqu movss movsd movq", twoVectors+"|[rbx], xmm10|[rbx+rbp*4], xmm1|"+misaligned),
		ordinary.with("movntps movntpd movntdq", "[rbx], xmm1|[rbx+8], xmm1"),
		ordinary.with("movlps movlpd movhps movhpd", "xmm1, [rbx+4]|[rbx], xmm2"),
		ordinary.with("movlhps movhlps", "xmm1, xmm2|xmm1, xmm1"),
		ordinary.with("movd", "xmm1, eax|r8d, xmm2|xmm1, [rbx]|[rbx], xmm2"),
		ordinary.with("movq", "xmm1, rax|r8, xmm2"),
		ordinary.with("{store}", "movq xmm1, xmm2|movss xmm1, xmm2|movsd xmm1, xmm2|movaps xmm1, xmm2"),
		ordinary.with("pmovmskb movmskps movmskpd", "eax, xmm1|r8d, xmm9"),
		ordinary.with("pextrw", withImmediates("eax, xmm1", 0, 3, 5, 15)),
		ordinary.with("pinsrw", withImmediates("xmm1, eax|xmm2, [rbx]", 0, 3, 5, 15)),
		ordinary.with(sse2Integers+" "+shifts, twoVectors+"|xmm1, [rbx+rbp*4]"),
		form{prepare: func(rng *rand.Rand, s *state) { s[wordXMM+4] = rng.Uint64N(66) }}.with(shifts, "xmm1, xmm2"),
		ordinary.with(shifts+" pslldq psrldq", withImmediates("xmm1", 0, 1, 7, 8, 13, 16, 31, 32, 64, 200)),
		ordinary.with("pshufd pshuflw pshufhw shufps shufpd", withImmediates(twoVectors, 0, 0x1b, 0x4e, 0xe4, 0xb1, 0xff)),
	)
}

func floatingForms() (forms []form) {
	for suffix := range strings.FieldsSeq("ss sd ps pd") {
		for operation := range strings.FieldsSeq("add sub mul div min max sqrt cmpeq cmplt cmple cmpunord cmpneq cmpnlt cmpnle cmpord") {
			forms = append(forms, ordinary.with(operation+suffix, twoVectors+"|xmm1, [rbx+rbp*4]")...)
		}
	}
	return slices.Concat(forms,
		ordinary.with("comiss comisd ucomiss ucomisd cvtss2sd cvtsd2ss cvtps2pd cvtpd2ps cvtdq2ps cvtdq2pd "+
			"cvtps2dq cvtpd2dq cvttps2dq cvttpd2dq", twoVectors+"|"+misaligned),
		ordinary.sized("cvtsi2ss cvtsi2sd", "xmm1, A|xmm2, M", 32, 64),
		ordinary.sized("cvtss2si cvtsd2si cvttss2si cvttsd2si", "A, xmm1|A, [rbx]", 32, 64),
	)
}

// definedConditions returns the conditions that can be tested after f.
func (f form) definedConditions() []string {
	return slices.DeleteFunc(slices.Clone(conditionOrder), func(name string) bool { return conditionNames[name]&f.undefined != 0 })
}

// flagPairs follows each way of setting the flags with each way of reading
// them, in the same block, across a restart point, and in the next block.
func flagPairs() (forms []form) {
	setters := slices.Concat(
		ordinary.with("add sub adc sbb", "al, dl|ax, dx|eax, edx|rax, rdx|eax, 5|al, -128|eax, eax"),
		ordinary.with("inc dec neg", "al|eax|rax"),
		form{undefined: adjust}.with("test xor", "al, dl|rax, rax"),
		form{undefined: adjust}.with("shl shr sar", "al, 1|rax, 1"),
		form{undefined: adjust | overflow}.with("shl shr sar", "ax, 9|eax, cl"),
		form{undefined: allFlags &^ (carry | overflow)}.with("mul imul", "dl|edx|rdx"),
		form{undefined: allFlags &^ (carry | zero)}.each("bt eax, edx"),
		ordinary.each("rol eax, 1", "ucomisd xmm1, xmm2", "sahf", "cmp eax, edx; inc ecx", "add eax, edx; jmp 1f; 1: dec ecx"),
	)
	for _, f := range setters {
		for _, gap := range []string{"; ", "; mov [rbx], rsi; ", "; jmp 1f; 1: "} {
			var readers string
			for i, name := range f.definedConditions() {
				readers += fmt.Sprintf("set%s [rbx+%d]; ", name, 8+i)
				if gap == "; jmp 1f; 1: " { // the other flags are dead
					forms = append(forms, form{undefined: adjust}.each(f.code+gap+"j"+name+" 1f; not r8; 1: test r9, r9")...)
				}
			}
			forms = append(forms, f.each(f.code+gap+readers, f.code+gap+"adc r8, r9", f.code+gap+"inc r8", f.code+gap+"rcl r8, 1")...)
		}
	}
	return forms
}

// randomSequences strings forms together, so that the optimiser has work to do.
func randomSequences(count int) (forms []form) {
	rng := rand.New(rand.NewPCG(3, 4))
	var families [][]form
	for _, family := range [][]form{arithmeticForms(), moveForms(), moveForms(), shiftForms(), bitForms(), controlForms(), vectorForms()} {
		families = append(families, slices.DeleteFunc(family, func(f form) bool { return f.alone || f.prepare != nil || f.needs != "" }))
	}
	for range count {
		var code []string
		for range 2 + rng.IntN(12) {
			f := pick(rng, pick(rng, families...)...)
			code = append(code, f.code)
			if conditions := f.definedConditions(); len(conditions) > 0 && rng.IntN(3) == 0 {
				code = append(code, fmt.Sprintf(pick(rng, "set%s dl", "cmov%s eax, esi", "j%s 1f; not rdx; 1:"), pick(rng, conditions...)))
			}
			if f.undefined&^adjust != 0 {
				code = append(code, pick(rng, "cmp eax, edx", "test al, al", "xor edx, edx", "add rax, 8"))
			}
		}
		forms = append(forms, form{code: strings.Join(code, "; "), undefined: adjust})
	}
	return forms
}
