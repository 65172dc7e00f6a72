package effects

import (
	"github.com/binexec/binexec/cfgrecover/libcspec"
	"github.com/binexec/binexec/lift/ir"
)

// A Call is what a function of libc, a system call or a string instruction does with its arguments.
type Call struct {
	Arity         int  // the most arguments in registers that it takes
	Variadic      bool // it may take floating-point ones too
	Writes, Reads [numArgs]Ranges
	ReadsAnything bool
	Copies        bool // what it reads behind its second argument, to its first
	StoresFirst   bool // it leaves a pointer into its first argument behind its second
	Sorts         bool // it moves what lies behind its first argument, and shows that to the function in its fourth
	ReturnsInto   [numArgs]bool
	ReturnsOwn    bool // a pointer into libc's data
	ReturnsErrno  bool // the address of errno

	Allocates, Frees       bool // Frees its first argument
	Errno, Streams, Kernel bool // that it may change
	MayHalt                bool
}

// LibraryCall returns what a function of libc does with any arguments, or nil if that is not known.
func (a *Analysis) LibraryCall(name string) *Call {
	site := callSite{stackArgs: true}
	for i := range site.args {
		site.args[i] = unknown(64)
	}
	return a.libraryCall(name, site)
}

func (a *Analysis) libraryCall(name string, site callSite) *Call {
	f, in := libcspec.Lookup(name), a.scratchInterpreter()
	in.atCall.stackArgs = site.stackArgs
	for i, arg := range site.args {
		if _, isText := a.layout.text(arg); !arg.isNumber() && !isText {
			arg = value{roots: inArg(i)}
		}
		in.atCall.args[i] = arg
	}
	if !in.applyFunction(f) {
		return nil
	}
	c, result := in.asCall(), in.regs[ir.RAX].roots
	for i := range c.ReturnsInto {
		c.ReturnsInto[i] = result&inArg(i) != 0
	}
	c.Variadic = f.Does(libcspec.Formats) || f.Does(libcspec.FormatsList)
	c.ReadsAnything = c.ReadsAnything || c.Variadic && site.stackArgs
	c.ReturnsErrno = f.Does(libcspec.ReturnsErrno)
	c.ReturnsOwn = result&(inLibrary|inEscaped) != 0 && !c.ReturnsErrno
	c.Arity, c.Sorts, c.Streams = f.Arity, f.Does(libcspec.Sorts), f.Has(libcspec.UsesOwnData)
	if in.effects.Heap {
		c.Allocates, c.Frees, c.Errno, c.Kernel = f.Has(libcspec.Allocates), f.Has(libcspec.Frees), false, false
	}
	return c
}

func (in *interpreter) asCall() *Call {
	e := in.effects
	return &Call{
		Arity: numArgs, Writes: e.Args, Reads: e.Reads.Args, ReadsAnything: e.Reads.Escaped,
		Copies: len(in.facts.loads.Args[1]) > 0, StoresFirst: in.facts.leakedArgs&inArg(0) != 0,
		Errno: e.Library, Kernel: e.Kernel, MayHalt: e.MayHalt,
	}
}

// kernelCall returns nil for a system call that the table lacks.
func (a *Analysis) kernelCall(number, count value) *Call {
	in := a.scratchInterpreter()
	in.regs[ir.RAX], in.regs[ir.RDX] = number, count
	if in.systemCall(); in.effects.callsBack {
		return nil
	}
	return in.asCall()
}

func (a *Analysis) repeatedCall(unit *ir.Block, count value, mayRunBackwards bool) *Call {
	in := a.scratchInterpreter()
	in.regs[ir.RCX], in.facts.setsDirection = count, mayRunBackwards
	in.runRepeated(unit)
	return in.asCall()
}
