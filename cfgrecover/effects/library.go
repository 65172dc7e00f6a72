package effects

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/binexec/binexec/cfgrecover/libcspec"
	"github.com/binexec/binexec/lift/ir"
)

// callLibrary stands for a function of another module, or for one with no name.
func (in *interpreter) callLibrary(name string) {
	f := libcspec.Lookup(name)
	if f.Control == libcspec.ReturnsTwice {
		in.loseTrack() // what runs before it returns again is not between here and there
	}
	if f.Has(libcspec.Coarse) || !in.applyFunction(f) {
		in.callUnknown()
		in.returns(unknown(64))
	}
	in.effects.addRegisters(ScratchRegisters())
	for r := ir.RAX + 1; r < numGeneral; r++ {
		if !IsPreserved(r) {
			in.regs[r] = unknown(64)
		}
	}
}

// applyFunction records what a function of libc does, and reports whether that is all.
func (in *interpreter) applyFunction(f libcspec.Function) bool {
	in.returns(anyNumber(64)) // unless an effect says otherwise
	known := f.Has(libcspec.Described)
	for _, e := range f.Effects {
		known = in.applyEffect(e) && known
	}
	usesHeap := f.Has(libcspec.Allocates | libcspec.Frees)
	if usesHeap {
		in.effects.Heap = true
		in.returns(somewhereIn(inHeap))
	}
	if usesHeap || f.Has(libcspec.SetsErrno) {
		in.usesLibrary()
	}
	if usesHeap || f.Has(libcspec.UsesKernel) {
		in.usesKernel()
	}
	if f.Control == libcspec.ExitsUnlessZero {
		in.effects.Globals.Add(in.layout.exportedNames["error_message_count"])
		in.effects.MayHalt = in.effects.MayHalt || in.arg(0) != number(0, 0)
	}
	reads := &in.effects.Reads
	reads.Heap = reads.Heap || f.Has(libcspec.Frees)
	reads.Library = reads.Library || f.Has(libcspec.ReadsLocale)
	reads.Escaped = reads.Escaped || f.Has(libcspec.ReadsAnything)
	in.effects.MayHalt = in.effects.MayHalt || f.Has(libcspec.MayHalt)
	in.facts.lendsToLibrary = in.facts.lendsToLibrary || f.Has(libcspec.KeepsPointers)
	return known
}

// applyEffect fails if the arguments let the function do more than it can record.
func (in *interpreter) applyEffect(e libcspec.Effect) bool {
	switch arg := in.arg(e.Arg); e.Kind {
	case libcspec.Scans:
		in.scans(e.Arg, in.extentOf(e.Size))
	case libcspec.Writes:
		in.writes(e.Arg, in.extentOf(e.Size))
	case libcspec.Updates:
		in.updates(e.Arg, in.extentOf(e.Size))
	case libcspec.Copies:
		in.touch(loading, arg, in.extentOf(e.Size))
	case libcspec.StoresEnd:
		if !arg.isNumber() {
			in.leak(in.arg(0))
			in.writes(e.Arg, upTo(wordSize))
		}
	case libcspec.KeepsBuffer:
		if arg != number(0, 0) {
			in.facts.lendsToLibrary = true
			return false
		}
	case libcspec.Formats:
		return in.formats(e.Arg)
	case libcspec.FormatsList:
		const listSize = 24
		in.updates(e.Arg, upTo(listSize))
		in.usesLibrary()
	case libcspec.Converts:
		return in.converts(e.Arg)
	case libcspec.Translates:
		result := somewhereIn(inLibrary)
		for i := range e.Arg + 1 {
			in.scans(i, toEnd())
			result = join(result, in.arg(i))
		}
		in.returns(result)
	case libcspec.ReturnsArg:
		in.returns(arg)
	case libcspec.ReturnsInto:
		if !arg.isNumber() {
			in.returns(arg.plus(0, highest))
		}
	case libcspec.ReturnsLength:
		in.returns(number(0, highest))
	case libcspec.ReturnsOwn, libcspec.ReturnsErrno:
		in.returns(somewhereIn(inLibrary))
	case libcspec.ReturnsVariable:
		in.touch(scanning, unknown(64), everywhere())
		in.returns(unknown(64))
	}
	return true
}

func (in *interpreter) extentOf(size libcspec.Size) Range {
	if len(size.Factors) == 0 {
		return upTo(cmp.Or(size.Bytes, highest))
	}
	product := in.arg(size.Factors[0])
	for _, i := range size.Factors[1:] {
		product = multiply(product, in.arg(i))
	}
	return extent(product)
}

func (in *interpreter) arg(i int) value { return in.atCall.args[i] }

// count returns as many bytes as argument i says.
func (in *interpreter) count(i int) Range { return extent(in.arg(i)) }

// toEnd is the extent of a string.
func toEnd() Range { return upTo(highest) }

func (in *interpreter) writes(arg int, r Range) { in.touch(writing, in.arg(arg), r) }

func (in *interpreter) scans(arg int, r Range) { in.touch(scanning, in.arg(arg), r) }

func (in *interpreter) updates(arg int, r Range) {
	in.scans(arg, r)
	in.writes(arg, r)
}

func (in *interpreter) returns(v value) { in.regs[ir.RAX] = v }

// countConversion finds %n, by which printf writes through an argument.
var countConversion = regexp.MustCompile(`%[-+ #'0-9.*$hlLqjzZtI]*(wf?[0-9]+)?n`)

// formats stands for printf's use of a format and the arguments after it. It declines a format that has %n.
func (in *interpreter) formats(format int) bool {
	text, known := in.layout.text(in.arg(format))
	if countConversion.Match(text) {
		return false
	}
	in.usesLibrary()
	in.scans(format, toEnd())
	if known && !strings.ContainsAny(string(text), "sS") {
		return true
	}
	for i := format + 1; i < numArgs; i++ {
		in.scans(i, toEnd())
	}
	if in.atCall.stackArgs {
		in.touch(scanning, unknown(64), toEnd())
		for _, s := range in.slots {
			in.touch(scanning, s.value, toEnd())
		}
	}
	return true
}

// conversion finds what scanf assigns to, and with its group whether it allocates.
var conversion = regexp.MustCompile(`%[0-9]*(m?)[^*%0-9]`)

// converts stands for scanf's use of a format. It declines one that is not known, allocates, or has arguments on the stack.
func (in *interpreter) converts(format int) bool {
	text, known := in.layout.text(in.arg(format))
	targets := conversion.FindAllSubmatch(text, -1)
	for i, target := range targets {
		if format+1+i >= numArgs || len(target[1]) > 0 {
			return false
		}
		in.writes(format+1+i, toEnd())
	}
	in.usesLibrary()
	return known
}
