package lift

import (
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// The control registers of the floating-point units.
const (
	mxcsrBits          = 0xffff
	mxcsrMisaligned    = 17 // the place of a bit by which some processors allow misaligned vectors
	x87ControlBits     = 0x1f3f
	x87ControlReserved = 0x0040 // reads as set
	x87TopPosition     = 11
)

// The area that fxsave fills and xsave extends, in 64-bit words.
const (
	savedControl = 0 // the x87 control, status and tag words
	savedMXCSR   = 3
	savedX87     = 4
	savedXMM     = savedX87 + 2*8
	savedWords   = savedXMM + 2*16
	savedHeader  = 64
	savedUpper   = savedHeader + 8
)

// The components that xsave knows, by their bits in its masks.
const (
	componentX87 = iota
	componentSSE
	componentAVX
	numComponents

	compactedBit = 63
)

func (t *table) addSavedState() {
	t.plain(func(l *lifter) { l.Store(l.address(0), l.mxcsr()) }, x86asm.STMXCSR)
	t.plain(func(l *lifter) { l.setMXCSR(l.Load(32, l.address(0))) }, x86asm.LDMXCSR)
	t.plain(func(l *lifter) { l.Store(l.address(0), l.Low(l.Get(ir.X87Control), 16)) }, x86asm.FNSTCW)
	t.plain(func(l *lifter) { l.setX87Control(l.Load(16, l.address(0))) }, x86asm.FLDCW)
	t.plain((*lifter).fxsave, x86asm.FXSAVE, x86asm.FXSAVE64)
	t.plain((*lifter).fxrstor, x86asm.FXRSTOR, x86asm.FXRSTOR64)
	t.plain(func(l *lifter) { l.xsave(false) }, x86asm.XSAVE, x86asm.XSAVE64, x86asm.XSAVEOPT, x86asm.XSAVEOPT64)
	t.plain(func(l *lifter) { l.xsave(true) }, x86asm.XSAVEC, x86asm.XSAVEC64)
	t.plain((*lifter).xrstor, x86asm.XRSTOR, x86asm.XRSTOR64)
}

func (l *lifter) mxcsr() ir.Value {
	return l.Insert(l.Low(l.Get(ir.MXCSR), 32), 0, l.exceptionFlags(ir.SSERaised))
}

func (l *lifter) setMXCSR(v ir.Value) {
	l.mayGoOtherwiseIf(l.Bit(v, mxcsrMisaligned), ir.OptionalFeature)
	l.trapUnlessZero(l.And(v, l.Const(32, ^uint64(mxcsrBits))))
	l.Put(ir.MXCSR, l.Insert(v, 0, l.Const(exceptionBits, 0)))
	l.setExceptionFlags(ir.SSERaised, v)
	l.modeChanged = true
}

func (l *lifter) setX87Control(v ir.Value) {
	l.Put(ir.X87Control, l.Or(l.And(v, l.Const(16, x87ControlBits)), l.Const(16, x87ControlReserved)))
	l.modeChanged = true
}

// x87Top returns the physical number of st(0). Saved tags are in physical order.
func (l *lifter) x87Top() ir.Value {
	return l.ZExt(l.Extract(l.Get(ir.X87Status), x87TopPosition, 3), 8)
}

// legacyArea returns what fxsave writes.
func (l *lifter) legacyArea() vector {
	area := l.zeros(savedWords) // the last x87 opcode and addresses are not kept
	tags := l.Binary(bv.RotL, l.Low(l.Get(ir.X87Tags), 8), l.x87Top())
	controls := l.Concat(l.x87StatusWord(), l.Low(l.Get(ir.X87Control), 16))
	area[savedControl] = l.ZExt(l.Concat(tags, controls), 64)
	area[savedMXCSR] = l.Concat(l.Const(32, mxcsrBits), l.mxcsr())
	for i := range 8 {
		area[savedX87+2*i], area[savedX87+2*i+1] = l.Get(ir.X87Significand(i)), l.Get(ir.X87Exponent(i))
	}
	for i := range savedWords - savedXMM {
		area[savedXMM+i] = l.Get(ir.Vector(i/2, i%2))
	}
	return area
}

func (l *lifter) restoreLegacyArea(area vector) {
	l.setMXCSR(l.Low(area[savedMXCSR], 32))
	l.setX87Control(l.Low(area[savedControl], 16))
	l.setX87StatusWord(l.Extract(area[savedControl], 16, 16))
	l.Put(ir.X87Tags, l.Binary(bv.RotL, l.Extract(area[savedControl], 32, 8), l.Neg(l.x87Top())))
	for i := range 8 {
		l.Put(ir.X87Significand(i), area[savedX87+2*i])
		l.Put(ir.X87Exponent(i), l.Low(area[savedX87+2*i+1], 16))
	}
	for i, word := range area[savedXMM:] {
		l.Put(ir.Vector(i/2, i%2), word)
	}
}

// savedLegacyArea is legacyArea with what differs between processors.
func (l *lifter) savedLegacyArea() vector {
	const lastOpcode, misalignedMask = 0x7ff << 48, 1 << (32 + mxcsrMisaligned)
	area := l.legacyArea()
	area[savedControl] = l.vary(ir.X87Residue, area[savedControl], lastOpcode)
	area[savedControl+1], area[savedControl+2] = l.x87Residue(64, bv.Mask(48)), l.x87Residue(64, bv.Mask(48))
	area[savedMXCSR] = l.vary(ir.OptionalFeature, area[savedMXCSR], misalignedMask)
	for i := range x87Registers {
		x := l.savedST(i)
		area[savedX87+2*i], area[savedX87+2*i+1] = x.significand, l.ZExt(x.exponent, 64)
	}
	return area
}

func (l *lifter) fxsave() {
	l.requireAligned(l.address(0), 16)
	l.storeVector(l.address(0), l.savedLegacyArea())
}

func (l *lifter) fxrstor() {
	l.requireAligned(l.address(0), 16)
	l.restoreLegacyArea(l.loadVector(l.address(0), savedWords))
}

// upperSlot returns the slot of one word of the AVX component.
func upperSlot(word int) ir.Reg { return ir.Vector(word/2, 2+word%2) }

// upperAddress returns where the AVX component lies, if it is used. An area may
// have no room for it otherwise; the xmm registers, of the same size, then stand in.
func (l *lifter) upperAddress(used ir.Value) ir.Value {
	return l.Add(l.address(0), l.Select(used, l.Const(64, 8*savedUpper), l.Const(64, 8*savedXMM)))
}

// requestedComponents returns the mask of xsave and xrstor.
func (l *lifter) requestedComponents() ir.Value {
	return l.ZExt(l.Low(l.Get(ir.RAX), numComponents), 64)
}

// covers returns the bit that says whether a word of the legacy area belongs to one of the components.
// The standard format counts MXCSR to AVX too.
func (l *lifter) covers(components ir.Value, word int, compacted ir.Value) ir.Value {
	switch {
	case word == savedMXCSR:
		return l.Or(l.Bit(components, componentSSE), l.andNot(compacted, l.Bit(components, componentAVX)))
	case word >= savedXMM:
		return l.Bit(components, componentSSE)
	}
	return l.Bit(components, componentX87)
}

func (l *lifter) xsave(compacted bool) {
	addr, requested := l.address(0), l.requestedComponents()
	l.requireAligned(addr, 64)
	area, old := l.savedLegacyArea(), l.loadVector(addr, savedWords)
	for i := range area {
		area[i] = l.Select(l.covers(requested, i, l.Const(1, bv.Bool(compacted))), area[i], old[i])
	}
	inUse := l.componentsInUse(requested)
	headerAddr, header := l.Offset(addr, 8*savedHeader), vector{inUse, l.Or(requested, l.Const(64, 1<<compactedBit))}
	if !compacted {
		header = vector{l.Or(l.andNot(requested, l.Load(64, headerAddr)), inUse)}
	}
	withAVX, upper := l.Bit(requested, componentAVX), slices.Clone(area[savedXMM:])
	for i := range upper {
		upper[i] = l.Select(withAVX, l.Get(upperSlot(i)), upper[i])
	}
	l.storeVector(addr, area)
	l.storeVector(headerAddr, header)
	l.storeVector(l.upperAddress(withAVX), upper)
}

// readSavedHeader returns the components that an area holds, and the bits that it is compacted and has room for AVX.
func (l *lifter) readSavedHeader() (present, compacted, hasUpper ir.Value) {
	const known = 1<<numComponents - 1
	header := l.loadVector(l.Offset(l.address(0), 8*savedHeader), savedUpper-savedHeader)
	present, compacted = header[0], l.Bit(header[1], compactedBit)
	wrongIfStandard := l.Or(l.And(present, l.Const(64, ^uint64(known))), l.Or(header[1], header[2]))
	wrongIfCompacted := l.Or(l.andNot(l.And(header[1], l.Const(64, known)), present), l.andNot(l.Const(64, known|1<<compactedBit), header[1]))
	for _, reserved := range header[2:] {
		wrongIfCompacted = l.Or(wrongIfCompacted, reserved)
	}
	l.trapUnlessZero(l.Select(compacted, wrongIfCompacted, wrongIfStandard))
	return present, compacted, l.Or(l.Not(compacted), l.Bit(header[1], componentAVX))
}

// xrstor gives a component that is requested but not present its initial value.
func (l *lifter) xrstor() {
	l.requireAligned(l.address(0), 64)
	requested := l.requestedComponents()
	present, compacted, hasUpper := l.readSavedHeader()
	area, saved, initial := l.legacyArea(), l.loadVector(l.address(0), savedWords), l.zeros(savedWords)
	initial[savedControl] = l.Const(64, ir.InitialX87Control)
	initial[savedMXCSR] = l.Select(compacted, l.Const(64, ir.InitialMXCSR), saved[savedMXCSR])
	for i := range area {
		area[i] = l.Select(l.covers(requested, i, compacted), l.Select(l.covers(present, i, compacted), saved[i], initial[i]), area[i])
	}
	wanted, held := l.Bit(requested, componentAVX), l.Bit(present, componentAVX)
	for i, word := range l.loadVector(l.upperAddress(l.And(wanted, hasUpper)), savedWords-savedXMM) {
		l.Put(upperSlot(i), l.Select(wanted, l.Select(held, word, l.Const(64, 0)), l.Get(upperSlot(i))))
	}
	l.restoreLegacyArea(area)
}
