package effects

import (
	"regexp"
	"strings"

	"github.com/binexec/binexec/lift/ir"
)

// A Call is one row of the tables: what a function of libc, a system call or a string instruction does with its arguments.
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
	name = plainName(name)
	in := a.scratchInterpreter()
	in.atCall.stackArgs = site.stackArgs
	for i, arg := range site.args {
		if _, isText := a.layout.text(arg); !arg.isNumber() && !isText {
			arg = value{roots: inArg(i)}
		}
		in.atCall.args[i] = arg
	}
	in.returns(anyNumber(64))
	streams := in.streamFunction(name) || in.statefulFunction(name)
	known := streams || in.memoryFunction(name) || in.textFunction(name) || in.kernelFunction(name) ||
		in.runtimeFunction(name) || in.indirectFunction(name)
	if !known {
		return nil
	}
	c, result := in.asCall(), in.regs[ir.RAX].roots
	for i := range c.ReturnsInto {
		c.ReturnsInto[i] = result&inArg(i) != 0
	}
	c.Variadic = strings.Contains(name, "printf") || name == "error"
	c.ReadsAnything = c.ReadsAnything || c.Variadic && site.stackArgs
	c.ReturnsErrno = name == "__errno_location"
	c.ReturnsOwn = result&(inLibrary|inEscaped) != 0 && !c.ReturnsErrno
	c.Streams = streams || strings.HasSuffix(name, "gettext")
	c.Arity, c.Sorts = arity(name), name == "qsort"
	if in.effects.Heap {
		c.Allocates, c.Frees, c.Errno, c.Kernel = name != "free", in.effects.Reads.Heap, false, false
	}
	return c
}

// statefulFunction and indirectFunction add rows that are good for a Call, but too coarse for a Set.
func (in *interpreter) statefulFunction(name string) bool {
	const tmSize = 56
	switch strings.TrimPrefix(name, "__isoc99_") {
	case "rand", "srand", "random", "srandom":
		in.usesLibrary()
		return true
	case "vprintf":
		in.takesList(1)
	case "vfprintf", "__vprintf_chk":
		in.takesList(2)
	case "__vfprintf_chk":
		in.takesList(3)
	case "scanf":
		if !in.converts(0) {
			return false
		}
	case "fscanf":
		if !in.converts(1) {
			return false
		}
	case "localtime_r", "gmtime_r":
		in.scans(0, upTo(wordSize))
		in.writes(1, upTo(tmSize))
		in.returns(in.arg(1))
	case "mktime", "timegm":
		in.updates(0, upTo(tmSize))
	case "strftime":
		in.writes(0, in.count(1))
		in.effects.Reads.Escaped = true
	case "setlocale", "bindtextdomain", "textdomain", "tzset", "localtime", "gmtime", "strerror", "nl_langinfo", "localeconv":
		in.effects.Reads.Escaped = true
		in.returns(somewhereIn(inLibrary))
	default:
		return false
	}
	in.usesLibrary()
	in.usesKernel()
	return true
}

func (in *interpreter) indirectFunction(name string) bool {
	switch strings.TrimPrefix(name, "__isoc99_") {
	case "qsort":
		in.updates(0, in.items())
	case "vsnprintf":
		in.writes(0, in.count(1))
		in.takesList(3)
	case "__vsnprintf_chk":
		in.writes(0, in.count(1))
		in.takesList(5)
	case "sscanf":
		in.scans(0, toEnd())
		return in.converts(1)
	default:
		return false
	}
	return true
}

// takesList stands for printf's use of a va_list.
func (in *interpreter) takesList(arg int) {
	const listSize = 24
	in.updates(arg, upTo(listSize))
	in.usesLibrary()
	in.effects.Reads.Escaped = true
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

func (in *interpreter) asCall() *Call {
	e := in.effects
	return &Call{
		Arity: numArgs, Writes: e.Args, Reads: e.Reads.Args, ReadsAnything: e.Reads.Escaped,
		Copies: len(in.facts.loads.Args[1]) > 0, StoresFirst: in.facts.leakedArgs&inArg(0) != 0,
		Errno: e.Library, Kernel: e.Kernel, MayHalt: e.MayHalt,
	}
}

func arity(name string) int {
	switch name {
	case "__errno_location", "__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc", "getchar":
		return 0
	case "malloc", "free", "strlen", "strdup", "puts", "putchar", "getc", "fgetc", "atoi", "tolower", "toupper":
		return 1
	case "calloc", "realloc", "strcmp", "strcasecmp", "strcpy", "strcat", "strchr", "strrchr", "putc", "fputc", "fputs":
		return 2
	case "memcpy", "memmove", "memset", "memcmp", "memchr", "strncmp", "strncpy", "strtol", "strtoul", "read", "write":
		return 3
	}
	return numArgs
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
