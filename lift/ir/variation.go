package ir

// A Variation is a way in which real processors differ from each other, or from the lifted meaning.
type Variation uint8

// The variations.
const (
	UndefinedFlag Variation = iota
	UndefinedResult
	Estimate
	Transcendental
	ChoiceOfNaN
	X87Residue
	ExceptionDetail
	ManyExceptions
	ComponentsInUse
	OptionalFeature
	RandomNumber
	ProcessorNumber
)

var variationNames = [...]string{
	UndefinedFlag:   "an undefined flag",
	UndefinedResult: "an undefined result",
	Estimate:        "the low bits of rcpps or rsqrtps",
	Transcendental:  "the last bits of an x87 function",
	ChoiceOfNaN:     "which NaN a dot product gives",
	X87Residue:      "what the x87 keeps of earlier instructions",
	ExceptionDetail: "what an unmasked floating-point exception leaves behind",
	ManyExceptions:  "the exception flags of a very long calculation",
	ComponentsInUse: "which registers xsave takes to be in use",
	OptionalFeature: "the processor's features",
	RandomNumber:    "random bytes",
	ProcessorNumber: "which processor runs the thread",
}

func (v Variation) String() string { return variationNames[v] }

// Unspecified returns zero, which stands for any value that has no bit outside mask.
func (b *Builder) Unspecified(v Variation, mask Value) Value {
	if value, constant := b.Constant(mask); constant && value == 0 {
		return mask
	}
	return b.emit(Stmt{Kind: Unspecified, Variation: v, Width: b.Width(mask), Args: [4]Value{mask}})
}
