package lift

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
)

// laterForms returns the forms of what came after SSE2.
func laterForms() []form {
	return slices.Concat(bitManipulationForms(), laterIntegerForms(), laterMoveForms(), laterFloatingForms(), fusedForms(),
		reciprocalForms(), stringComparisonForms(), maskedForms(), cryptoForms(), laterSystemForms(), xsaveForms())
}

var (
	sse4 = form{needs: "sse4_2"}
	avx2 = form{needs: "avx2"}
)

// Operands of VEX forms. A ymm operand at rbx+16 is aligned, and one at rbx is not.
const (
	twoXMM   = "xmm1, xmm10|xmm0, [rbx+rbp*4]"
	twoYMM   = "ymm9, ymm2|ymm0, [rbx+rbp*4]"
	threeXMM = "xmm1, xmm10, xmm2|xmm0, xmm3, [rbx+rbp*4]"
	threeYMM = "ymm2, ymm1, ymm2|ymm8, ymm11, [rbx+rbp*4]"
	twoAny   = twoXMM + "|" + twoYMM
	threeAny = threeXMM + "|" + threeYMM
)

// vex puts a v before each mnemonic.
func vex(mnemonics string) string { return "v" + strings.Join(strings.Fields(mnemonics), " v") }

// bothEncodings returns the legacy and the VEX forms of some mnemonics, with each of the immediates if there are any.
func bothEncodings(mnemonics, legacyOperands, vexOperands string, immediates ...int) []form {
	if immediates != nil {
		legacyOperands, vexOperands = withImmediates(legacyOperands, immediates...), withImmediates(vexOperands, immediates...)
	}
	return slices.Concat(sse4.with(mnemonics, legacyOperands), avx2.with(vex(mnemonics), vexOperands))
}

func bitManipulationForms() []form {
	smallFields := func(rng *rand.Rand, s *state) {
		s[ir.RDI] = s[ir.RDI]&^0xffff | pick(rng, s[ir.RDI]&0xffff, rng.Uint64N(70)<<8|rng.Uint64N(70))
	}
	bmi := form{needs: "bmi2", undefined: adjust | parity, prepare: smallFields}
	extracting, flagless := bmi, form{needs: "bmi2"}
	extracting.undefined |= sign
	return slices.Concat(
		bmi.sized("andn", "A, B, A|A, B, M", 32, 64),
		bmi.sized("blsi blsr blsmsk", "A, B|A, M", 32, 64),
		bmi.with("bzhi", "eax, edx, edi|r8, [rbx], rdi"),
		extracting.with("bextr", "eax, edx, edi|r8, [rbx], rdi"),
		flagless.sized("pdep pext mulx", "A, A, B|A, B, M|B, A, A", 32, 64),
		flagless.sized("shlx shrx sarx", "A, A, B|A, M, B", 32, 64),
		flagless.sized("rorx", "A, B, 0|A, M, 13|A, B, 45|A, B, 200", 32, 64),
		form{needs: "adx"}.sized("adcx adox", "A, B|A, M", 32, 64),
		form{needs: "adx"}.each("xor esi, esi; adcx rax, rdx; adox rcx, rdi; adcx r8, r9; adox r10, r11"),
	)
}

func laterIntegerForms() []form {
	const shifts = "psllw pslld psllq psrlw psrld psrlq psraw psrad"
	smallCounts := form{needs: "avx2", prepare: func(rng *rand.Rand, s *state) {
		for _, word := range []int{wordXMM + 4, wordXMM + 5, wordUpper + 4, wordUpper + 5} {
			s[word] = rng.Uint64N(66) | pick(rng, 0, rng.Uint64N(34)<<32)
		}
	}}
	return slices.Concat(
		avx2.with(vex(sse2Integers), threeAny),
		bothEncodings("pshufb psignb psignw psignd pmulhrsw pmaddubsw phaddw phaddd phaddsw phsubw phsubd phsubsw pmuldq pmulld "+
			"pminsb pminsd pminuw pminud pmaxsb pmaxsd pmaxuw pmaxud pcmpeqq pcmpgtq packusdw", twoXMM, threeAny),
		bothEncodings("pabsb pabsw pabsd ptest", twoXMM+"|xmm1, xmm1", twoAny),
		avx2.with("vtestps vtestpd", twoAny),
		avx2.each("vpandn ymm1, ymm2, ymm3; vptest ymm1, ymm2", "vpand ymm1, ymm2, ymm3; vptest ymm2, ymm1"),
		bothEncodings("phminposuw", twoXMM, twoXMM),
		bothEncodings("mpsadbw", twoXMM, threeYMM, 0x0c, 0x3a, 0x15, 0x27),
		smallCounts.with(vex(shifts), "xmm1, xmm3, xmm2|ymm1, ymm3, xmm2|ymm1, ymm3, [rbx+4]"),
		smallCounts.with("vpsllvd vpsllvq vpsrlvd vpsrlvq vpsravd", threeAny),
		avx2.with(vex(shifts+" pslldq psrldq"), withImmediates("xmm1, xmm2|ymm9, ymm1", 3, 13, 200)),
	)
}

func laterMoveForms() []form {
	const stores = "|[rbx], xmm10|[rbx+8], xmm1|[rbx+16], ymm9|[rbx], ymm1"
	const widenings = "pmovzxbw pmovzxbd pmovzxbq pmovzxwd pmovzxwq pmovzxdq pmovsxbw pmovsxbd pmovsxbq pmovsxwd pmovsxwq pmovsxdq"
	return slices.Concat(
		avx2.with(vex("movaps movapd movdqa movups movupd movdqu"), twoAny+stores),
		avx2.with(vex("movntps movntpd movntdq"), stores[1:]),
		bothEncodings("lddqu movntdqa", "xmm1, [rbx+rbp*8]", "xmm1, [rbx+rbp*8]|ymm1, [rbx+rbp*8]"),
		avx2.with("vmovss vmovsd", "xmm1, xmm2, xmm3|xmm1, [rbx]|[rbx], xmm2"),
		avx2.with("{store}", "vmovq xmm1, xmm2|vmovss xmm1, xmm2, xmm3|vmovaps ymm1, ymm2|vpextrw eax, xmm1, 3|pextrw eax, xmm1, 3"),
		avx2.with(vex("movlps movlpd movhps movhpd"), "xmm1, xmm2, [rbx+4]|[rbx], xmm2"),
		avx2.with("vmovlhps vmovhlps", "xmm1, xmm2, xmm3"),
		avx2.with("vmovd", "xmm1, eax|r8d, xmm2|xmm1, [rbx]|[rbx], xmm2"),
		avx2.with("vmovq", "xmm1, rax|r8, xmm2|xmm1, [rbx]|[rbx], xmm2|xmm1, xmm2"),
		avx2.with("vpmovmskb vmovmskps vmovmskpd", "eax, xmm1|r8d, ymm9"),
		avx2.each("vzeroupper", "vzeroall", "vmovdqu ymm1, [rip+state+700]", "vpshufd ymm1, [rip+state+700], 0x1b",
			"vmovdqu ymm1, fs:[rbx]", "vmovdqu [ebx+ebp], ymm1"),
		bothEncodings("movsldup movshdup movddup", twoXMM, twoAny),
		bothEncodings(widenings, twoXMM, twoXMM+"|ymm1, xmm1|ymm9, [rbx+1]"),
		bothEncodings("pextrb pextrw pextrd extractps", "eax, xmm1|[rbx], xmm9", "r8d, xmm1|[rbx], xmm9", 2, 13),
		bothEncodings("pextrq", "rax, xmm1|[rbx], xmm9", "r8, xmm1|[rbx], xmm9", 0, 3),
		bothEncodings("pinsrb pinsrw pinsrd", "xmm1, esi|xmm9, [rbx]", "xmm1, xmm2, esi|xmm9, xmm1, [rbx]", 2, 13),
		bothEncodings("pinsrq", "xmm1, rsi|xmm9, [rbx]", "xmm1, xmm2, r8|xmm9, xmm1, [rbx]", 0, 3),
		bothEncodings("insertps", twoXMM, threeXMM, 0, 0x71, 0x9a, 0xe0),
		bothEncodings("palignr", twoXMM, threeYMM, 0, 5, 16, 27, 32, 200),
		bothEncodings("pblendw blendps blendpd", twoXMM, threeAny, 0x35, 0xca),
		avx2.with("vpblendd vshufps vshufpd", withImmediates(threeAny, 0x36, 0xc9)),
		sse4.with("pblendvb blendvps blendvpd", "xmm1, xmm2|xmm0, [rbx]"),
		avx2.with("vpblendvb vblendvps vblendvpd", "xmm1, xmm2, xmm3, xmm12|ymm1, ymm2, ymm3, ymm1|ymm1, ymm9, [rbx], ymm4"),
		avx2.with("vpshufd vpshuflw vpshufhw vpermilps vpermilpd", withImmediates(twoAny, 0x36, 0xc9)),
		avx2.with("vpermilps vpermilpd", threeAny),
		avx2.with("vpermd vpermps", threeYMM),
		avx2.with("vpermq vpermpd", withImmediates(twoYMM, 0x36, 0xc9)),
		avx2.with("vperm2f128 vperm2i128", withImmediates(threeYMM, 0x20, 0x13, 0x86, 0x79)),
		avx2.with("vinsertf128 vinserti128", withImmediates("ymm1, ymm2, xmm1|ymm1, ymm9, [rbx+4]", 0, 1, 2)),
		avx2.with("vextractf128 vextracti128", withImmediates("xmm1, ymm9|[rbx+4], ymm2", 0, 1, 2)),
		avx2.with("vpbroadcastb vpbroadcastw vpbroadcastd vpbroadcastq vbroadcastss", twoXMM+"|ymm1, xmm2|ymm9, [rbx+1]"),
		avx2.with("vbroadcastsd", "ymm1, xmm2|ymm9, [rbx+1]"),
		avx2.with("vbroadcastf128 vbroadcasti128", "ymm9, [rbx+1]"),
	)
}

// withoutNaNs keeps NaNs out of xmm0, xmm1 and xmm2, for where vendors differ in which of several comes out.
func withoutNaNs(_ *rand.Rand, s *state) {
	for i := range 6 {
		s[wordXMM+i] &^= 1<<62 | 1<<30
		s[wordUpper+i] &^= 1<<62 | 1<<30
	}
}

func laterFloatingForms() (forms []form) {
	for operation := range strings.FieldsSeq("vadd vsub vmul vdiv vmin vmax") {
		forms = slices.Concat(forms, avx2.with(operation+"ss "+operation+"sd", threeXMM), avx2.with(operation+"ps "+operation+"pd", threeAny))
	}
	for predicate := range 32 {
		forms = append(forms, avx2.with("vcmpps vcmppd", fmt.Sprint("ymm1, ymm2, ymm3, ", predicate))...)
	}
	finite := form{needs: "avx2", prepare: withoutNaNs}
	return slices.Concat(forms,
		avx2.with("vcmpss vcmpsd", withImmediates(threeXMM, 1, 13, 30)),
		sse4.with("cmpps", "xmm1, xmm2, 13"),
		avx2.with("vsqrtss vsqrtsd vcvtss2sd vcvtsd2ss", threeXMM),
		avx2.with("vsqrtps vsqrtpd vcvtdq2ps vcvtps2dq vcvttps2dq", twoAny),
		avx2.with("vcomiss vcomisd vucomiss vucomisd", twoXMM),
		avx2.with("vcvtps2pd vcvtdq2pd", twoXMM+"|ymm1, xmm1|ymm1, [rbx+4]"),
		avx2.with("vcvtpd2ps vcvtpd2dq vcvttpd2dq", "xmm1, xmm2|xmm1, ymm1|xmm1, xmmword ptr [rbx+4]|xmm1, ymmword ptr [rbx]"),
		avx2.sized("vcvtsi2ss vcvtsi2sd", "xmm1, xmm2, A|xmm2, xmm9, M", 32, 64),
		avx2.sized("vcvtss2si vcvtsd2si vcvttss2si vcvttsd2si", "A, xmm1|A, [rbx]", 32, 64),
		bothEncodings("addsubps addsubpd haddps haddpd hsubps hsubpd", twoXMM, threeAny),
		bothEncodings("roundps roundpd", twoXMM, twoYMM, 0, 1, 10, 11, 4),
		bothEncodings("roundss roundsd", twoXMM, threeXMM, 8, 9, 2, 3, 12),
		finite.with("dpps dppd", withImmediates("xmm1, xmm2", 0xff, 0x71, 0x2e)),
		finite.each("vdpps ymm0, ymm1, ymm2, 0xd7", "vdppd xmm0, xmm1, xmm2, 0x32"),
		form{needs: "f16c"}.with("vcvtph2ps", twoXMM+"|ymm1, xmm2|ymm1, [rbx+2]"),
		form{needs: "f16c"}.with("vcvtps2ph", withImmediates("xmm1, xmm2|xmm1, ymm1|[rbx+2], xmm1|[rbx+2], ymm9", 0, 2, 4)),
	)
}

func fusedForms() (forms []form) {
	fma := form{needs: "fma"}
	for stem := range strings.FieldsSeq("vfmadd vfmsub vfnmadd vfnmsub vfmaddsub vfmsubadd") {
		for order := range strings.FieldsSeq("132 213 231") {
			name := stem + order
			forms = append(forms, fma.with(name+"ps "+name+"pd", "xmm1, xmm2, xmm3|ymm9, ymm2, [rbx+4]")...)
			if len(stem) < len("vfmaddsub") {
				forms = append(forms, fma.with(name+"ss "+name+"sd", threeXMM)...)
			}
		}
	}
	return forms
}

// reciprocalForms check to the precision that all processors have: they multiply back, scale by 256 and round.
func reciprocalForms() (forms []form) {
	f := form{needs: "avx2", prepare: func(rng *rand.Rand, s *state) {
		moderate := func() uint64 { return uint64(math.Float32bits(float32(math.Exp(40*rng.Float64() - 20)))) }
		scale := uint64(math.Float32bits(256))
		s[wordMXCSR] = ir.InitialMXCSR | fp.Inexact
		for _, word := range []int{wordXMM + 4, wordXMM + 5, wordUpper + 4, wordUpper + 5} {
			s[word], s[word+2] = moderate()<<32|moderate(), scale<<32|scale
		}
	}}
	const scaleBack = "mulXX 1, 2; mulXX 1, 3; roundXX 1, 1, 0"
	for _, code := range []string{"rcpXX 1, 2; " + scaleBack, "rsqrtXX 1, 2; mulXX 1, 1; " + scaleBack} {
		legacy := strings.NewReplacer(" 1", " xmm1", " 2", " xmm2", " 3", " xmm3").Replace(code)
		forms = append(forms, f.each(strings.ReplaceAll(legacy, "XX", "ss"), strings.ReplaceAll(legacy, "XX", "ps"))...)
	}
	const scalar = "; mulss xmm1, xmm2; mulss xmm1, xmm3; roundss xmm1, xmm1, 0"
	const packed = "; vmulps ymm1, ymm1, ymm2; vmulps ymm1, ymm1, ymm3; vroundps ymm1, ymm1, 0"
	return append(forms, f.each("vrcpss xmm1, xmm5, xmm2"+scalar, "vrsqrtss xmm1, xmm5, xmm2; mulss xmm1, xmm1"+scalar,
		"vrcpps ymm1, ymm2"+packed, "vrsqrtps ymm1, ymm2; vmulps ymm1, ymm1, ymm1"+packed)...)
}

func stringComparisonForms() (forms []form) {
	texts := form{needs: "sse4_2", prepare: func(rng *rand.Rand, s *state) {
		alphabet := pick(rng, "aab\x00", "aaaaaaaaaab", "amz\x80\xf0", "aaaaaaabbbbz\x90\x00")
		for _, word := range []int{wordXMM + 2, wordXMM + 3, wordXMM + 4, wordXMM + 5, middleWord, middleWord + 1, middleWord + 2} {
			for range 8 {
				s[word] = s[word]<<8 | uint64(pick(rng, []byte(alphabet)...))
			}
		}
		s[wordXMM+2] >>= 8 * rng.IntN(8) * rng.IntN(2)
		s[ir.RAX], s[ir.RDX] = pick(rng, s[ir.RAX], rng.Uint64N(4), rng.Uint64N(36)-18), pick(rng, s[ir.RDX], rng.Uint64N(36)-18)
	}}
	mnemonics := strings.Fields("pcmpistri pcmpestrm pcmpistrm pcmpestri")
	for control := range 128 {
		forms = append(forms, texts.with(mnemonics[(control+control/4+control/16)%4], fmt.Sprint("xmm1, xmm2, ", control))...)
	}
	all := strings.Join(mnemonics, " ") + " pcmpestriq pcmpestrmq"
	forms = append(forms, texts.with(all, withImmediates("xmm1, [rbx+1]", 0x0c, 0x3a, 0x45))...)
	texts.needs = "avx2"
	return append(forms, texts.with(vex(all), withImmediates("xmm1, xmm2|xmm1, [rbx+1]", 0x02, 0x5c))...)
}

func maskedForms() (forms []form) {
	const moves = "vmaskmovps vmaskmovpd vpmaskmovd vpmaskmovq"
	allOff := form{needs: "avx2", prepare: func(_ *rand.Rand, s *state) {
		s[ir.RSI], s[wordXMM+4], s[wordXMM+5], s[wordUpper+4], s[wordUpper+5] = 64, 0, 1, 2, 3
	}}
	forms = slices.Concat(
		avx2.with(moves, "xmm0, xmm3, [rbx+rbp*4]|ymm1, ymm1, [rbx+4]|[rbx+4], xmm1, xmm2|[rbx], ymm9, ymm2|"+
			"[rsp-16], ymm1, ymm2|[rsp-8], ymm1, ymm2"),
		allOff.with(moves, "ymm1, ymm2, [rsi]|[rsi], ymm2, ymm1"),
		form{needs: "avx2", prepare: func(_ *rand.Rand, s *state) { s[ir.RDI] = s[ir.RBX] }}.each("vmaskmovdqu xmm1, xmm2"),
	)
	for _, c := range []struct {
		mnemonics         string
		indexWidth, width int
		data, index       string // the registers of the wider form
	}{
		{"vpgatherdd vgatherdps", 32, 32, "ymm", "ymm"}, {"vpgatherdq vgatherdpd", 32, 64, "ymm", "xmm"},
		{"vpgatherqd vgatherqps", 64, 32, "xmm", "ymm"}, {"vpgatherqq vgatherqpd", 64, 64, "ymm", "ymm"},
	} {
		f := form{needs: "avx2", prepare: func(rng *rand.Rand, s *state) { tameIndices(rng, s, c.indexWidth, c.width) }}
		forms = append(forms, f.with(c.mnemonics, fmt.Sprintf("xmm1, [rbx+xmm4*4+3], xmm2|%[1]s9, [rbx+%[2]s4*8], %[1]s2|"+
			"%[1]s1, [state+900+%[2]s4], %[1]s2|xmm1, fs:[ebx+xmm4*2], xmm2", c.data, c.index))...)
	}
	return append(forms, avx2.each(".byte 0xc4, 0xe2, 0x69, 0x90, 0x0c, 0x8b")...) // it gathers into its own index
}

// tameIndices makes those lanes of ymm4 small whose mask in ymm2 is on. The others stay wild.
func tameIndices(rng *rand.Rand, s *state, indexWidth, width int) {
	word := func(register, bit int) *uint64 {
		return &s[[...]int{wordXMM, wordUpper}[bit/128]+2*register+bit/64%2]
	}
	for lane := range 256 / max(indexWidth, width) {
		if top := (lane+1)*width - 1; *word(2, top)>>(top%64)&1 != 0 {
			index, low, mask := word(4, lane*indexWidth), lane*indexWidth%64, ^uint64(0)>>(64-indexWidth)
			*index = *index&^(mask<<low) | (rng.Uint64N(40)-20)&mask<<low
		}
	}
}

func cryptoForms() []form {
	const rounds, operands = "aesenc aesenclast aesdec aesdeclast", "xmm1, xmm2|xmm9, [rbx]"
	aes, vaes, clmul := form{needs: "aes"}, form{needs: "vaes"}, form{needs: "pclmulqdq"}
	return slices.Concat(
		sse4.with("crc32", "eax, dl|eax, ah|r8d, cx|eax, edx|rax, dl|rax, r9|eax, byte ptr [rbx]|eax, word ptr [rbx]|"+
			"eax, dword ptr [rbx]|rax, qword ptr [rbx]"),
		clmul.with("pclmulqdq", withImmediates(operands, 0, 0x01, 0x10, 0xff)),
		form{needs: "vpclmulqdq"}.with("vpclmulqdq", withImmediates(threeAny, 0x10)),
		aes.with(rounds+" aesimc", operands),
		aes.with("aeskeygenassist", withImmediates(operands, 1, 0x80)),
		vaes.with(vex(rounds), "xmm1, xmm2, xmm3|ymm1, ymm2, [rbx]"),
		vaes.each("vaesimc xmm1, xmm2", "vaeskeygenassist xmm1, xmm2, 0x36"),
		form{needs: "sha_ni"}.with("sha1nexte sha1msg1 sha1msg2 sha256rnds2 sha256msg1 sha256msg2", operands),
		form{needs: "sha_ni"}.with("sha1rnds4", withImmediates(operands, 0, 1, 2, 3)),
	)
}

func laterSystemForms() []form {
	canonical := form{needs: "fsgsbase", prepare: func(rng *rand.Rand, s *state) { s[ir.RAX] = pick(rng, s[ir.RAX]>>17, 1<<62) }}
	return slices.Concat(
		ordinary.with("mov", "eax, cs|ax, ss|r8d, ds|rax, es|[rbx], cs|eax, fs|[rbx], gs"),
		canonical.each("rdfsbase rsi; wrfsbase rax; rdfsbase rdx; wrfsbase rsi", "rdgsbase rsi; wrgsbase ecx; rdgsbase rdx; wrgsbase rsi"),
		// Only the flags and the untouched bits can be compared. The loop is for a processor that is out of entropy.
		form{needs: "rdrand"}.each("1: rdrand ax; jnc 1b; mov ax, 0", "1: rdrand ecx; jnc 1b; bswap rcx; mov ecx, ecx"),
		form{needs: "rdseed"}.each("1: rdseed rax; jnc 1b; mov eax, 0"),
		form{needs: "rdpid"}.each("rdpid rax; mov eax, 0"),
		form{needs: "serialize"}.each("serialize"),
		form{needs: "avx2", prepare: func(_ *rand.Rand, s *state) { s[middleWord] &= 0xffff }}.each("vldmxcsr [rbx]", "vstmxcsr [rbx]"),
	)
}

func xsaveForms() []form {
	const areaWord, area = middleWord - 26, "[rbx-208]" // a multiple of 64
	request := func(rng *rand.Rand, s *state) { s[ir.RAX], s[ir.RDX] = rng.Uint64N(8)|rng.Uint64()<<32, 0 }
	image := func(rng *rand.Rand, s *state) {
		request(rng, s)
		other := randomState(rng, 0)
		copy(s[areaWord:], other[wordFXSave:wordMemory])
		header := s[areaWord+savedHeader:][:8]
		clear(header)
		header[0] = rng.Uint64N(8)
		header[1] = pick(rng, 0, 1<<63|header[0]|rng.Uint64N(8))
		if rng.IntN(8) == 0 {
			header[rng.IntN(3)] ^= 1 << 40
		}
	}
	// As for fxsave, except that the words may not have been written.
	const forget = "; and qword ptr [rbx-200], 0; and qword ptr [rbx-192], 0; and word ptr [rbx-202], 0; and word ptr [rbx-178], 0"
	return slices.Concat(
		form{needs: "xsavec", prepare: request}.with("xsave xsave64 xsaveopt xsaveopt64 xsavec xsavec64", area+forget+"|[rbx]"),
		form{needs: "xsavec", prepare: image}.with("xrstor xrstor64", area+"|[rbx]"),
	)
}
