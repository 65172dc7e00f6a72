package effects

import (
	"regexp"
	"strings"

	"github.com/binexec/binexec/lift/ir"
)

// The sizes of what libc writes through a pointer.
const (
	intSize     = 4
	mbstateSize = 8
	timeSize    = 16
	statSize    = 144
)

// callLibrary stands for a function of another module, or for one with no name.
func (in *interpreter) callLibrary(name string) {
	in.regs[ir.RAX] = anyNumber(64) // unless the tables say otherwise
	name = plainName(name)
	if !in.memoryFunction(name) && !in.textFunction(name) && !in.streamFunction(name) &&
		!in.kernelFunction(name) && !in.runtimeFunction(name) {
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

// plainName strips what tells the variants of a function apart.
func plainName(name string) string {
	if name == "free_sized" || name == "free_aligned_sized" {
		return "free"
	}
	return strings.TrimSuffix(strings.TrimPrefix(name, "__isoc23_"), "_unlocked")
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

func (in *interpreter) returnsInto(arg int) {
	if v := in.arg(arg); !v.isNumber() {
		in.returns(v.plus(0, highest))
	}
}

func (in *interpreter) allocates() {
	in.usesLibrary()
	in.usesKernel()
	in.effects.Heap = true
	in.returns(somewhereIn(inHeap))
}

// memoryFunction, like the tables that follow it, records the effects of a function and reports whether it knows it.
func (in *interpreter) memoryFunction(name string) bool {
	checked := strings.HasSuffix(name, "_chk")
	if checked {
		name = strings.TrimSuffix(strings.TrimPrefix(name, "__"), "_chk")
	}
	switch name {
	case "memcpy", "memmove", "mempcpy":
		in.touch(loading, in.arg(1), in.count(2))
		in.writes(0, in.count(2))
	case "memset", "memset_explicit":
		in.writes(0, in.count(2))
	case "explicit_bzero":
		in.writes(0, in.count(1))
	case "strlcpy":
		in.scans(1, toEnd())
		in.writes(0, in.count(2))
	case "strlcat":
		in.scans(1, toEnd())
		in.updates(0, in.count(2))
	case "strncpy", "stpncpy":
		in.scans(1, in.count(2))
		in.writes(0, in.count(2))
	case "strcpy", "stpcpy":
		in.scans(1, toEnd())
		in.writes(0, toEnd())
	case "strcat", "strncat":
		in.scans(1, toEnd())
		in.updates(0, toEnd())
	default:
		return false
	}
	switch in.returns(in.arg(0)); name {
	case "mempcpy", "stpcpy", "stpncpy":
		in.returnsInto(0)
	case "strlcpy", "strlcat":
		in.returns(number(0, highest))
	}
	in.effects.MayHalt = in.effects.MayHalt || checked
	return true
}

func (in *interpreter) textFunction(name string) bool {
	switch name {
	case "strlen", "strnlen":
		in.scans(0, toEnd())
		in.returns(number(0, highest))
	case "memcmp", "bcmp", "__memcmpeq", "strncmp":
		in.scans(0, in.count(2))
		in.scans(1, in.count(2))
	case "strcasecmp", "strncasecmp":
		in.effects.Reads.Library = true
		fallthrough
	case "strcmp", "strspn", "strcspn":
		in.scans(0, toEnd())
		in.scans(1, toEnd())
	case "strstr", "strpbrk":
		in.scans(1, toEnd())
		fallthrough
	case "strchr", "strrchr", "strchrnul", "rawmemchr", "memchr", "memrchr":
		in.scans(0, toEnd())
		in.returnsInto(0)
	case "strtol", "strtoul", "strtoll", "strtoull", "strtoimax", "strtoumax", "strtod", "strtof", "strtold":
		if !in.arg(1).isNumber() {
			in.leak(in.arg(0))
			in.writes(1, upTo(wordSize))
		}
		fallthrough
	case "atoi", "atol", "atoll", "atof":
		in.scans(0, toEnd())
		in.usesLibrary()
	case "tolower", "toupper", "towlower", "towupper", "isalpha", "isdigit", "isalnum", "isspace", "isupper", "islower",
		"isprint", "ispunct", "isxdigit", "iswprint", "iswalnum", "iswalpha", "iswspace", "iswblank", "iswcntrl",
		"wcwidth", "__ctype_get_mb_cur_max":
		in.effects.Reads.Library = true
	case "mbsinit":
		in.scans(0, upTo(mbstateSize))
	case "mbrtowc", "mbrtoc32":
		in.writes(0, upTo(intSize))
		in.scans(1, in.count(2))
		in.updates(3, upTo(mbstateSize))
		in.usesLibrary()
	case "sprintf":
		return in.formatsInto(1, toEnd())
	case "snprintf":
		return in.formatsInto(2, in.count(1))
	case "__sprintf_chk":
		in.effects.MayHalt = true
		return in.formatsInto(3, in.count(2))
	case "__snprintf_chk":
		in.effects.MayHalt = true
		return in.formatsInto(4, in.count(1))
	default:
		return false
	}
	return true
}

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

func (in *interpreter) formatsInto(format int, r Range) bool {
	in.writes(0, r)
	return in.formats(format)
}

func (in *interpreter) streamFunction(name string) bool {
	known := true
	switch name {
	case "printf":
		known = in.formats(0)
	case "fprintf", "dprintf", "__printf_chk":
		known = in.formats(1)
	case "__fprintf_chk", "__dprintf_chk":
		known = in.formats(2)
	case "error":
		known = in.formats(2)
		in.effects.Globals.add(in.layout.exportedNames["error_message_count"])
		in.effects.MayHalt = in.effects.MayHalt || in.arg(0) != number(0, 0)
	case "puts", "fputs", "perror":
		in.scans(0, toEnd())
	case "fwrite":
		in.scans(0, in.items())
	case "fread":
		in.writes(0, in.items())
	case "__fread_chk", "__fread_unlocked_chk":
		in.effects.MayHalt = true
		in.writes(0, extent(multiply(in.arg(2), in.arg(3))))
	case "__fgets_chk", "__fgets_unlocked_chk":
		in.effects.MayHalt = true
		in.writes(0, in.count(2))
		in.returns(in.arg(0))
	case "fgets":
		in.writes(0, in.count(1))
		in.returns(in.arg(0))
	case "fopen", "fopen64":
		in.scans(0, toEnd())
		fallthrough
	case "fdopen":
		in.scans(1, toEnd())
		in.returns(somewhereIn(inLibrary))
	case "putchar", "putc", "fputc", "__overflow", "getchar", "getc", "fgetc", "__uflow", "ungetc", "fflush", "fclose",
		"ferror", "feof", "clearerr", "fileno", "fseek", "fseeko", "ftell", "ftello", "rewind", "__fpending", "__freading":
	case "setvbuf", "setbuf", "setbuffer":
		if known = in.arg(1) == number(0, 0); !known {
			in.facts.lendsToLibrary = true
		}
	case "fmemopen", "open_memstream", "fopencookie", "register_printf_specifier", "register_printf_function":
		in.facts.lendsToLibrary, known = true, false
	default:
		return false
	}
	in.usesLibrary()
	in.usesKernel()
	return known
}

// items returns the extent of the buffer of fread or fwrite.
func (in *interpreter) items() Range { return extent(multiply(in.arg(1), in.arg(2))) }

func (in *interpreter) kernelFunction(name string) bool {
	switch name {
	case "__read_chk", "__pread_chk", "__pread64_chk":
		in.effects.MayHalt = true
		fallthrough
	case "read", "pread", "pread64":
		in.writes(1, in.count(2))
	case "write", "pwrite", "pwrite64":
		in.scans(1, in.count(2))
	case "stat", "lstat", "stat64", "lstat64":
		in.scans(0, toEnd())
		fallthrough
	case "fstat", "fstat64":
		in.writes(1, upTo(statSize))
	case "fstatat", "fstatat64":
		in.writes(2, upTo(statSize))
		fallthrough
	case "openat", "openat64", "unlinkat", "mkdirat", "faccessat", "fchmodat", "fchownat":
		in.scans(1, toEnd())
	case "readlink":
		in.writes(1, in.count(2))
		fallthrough
	case "open", "open64", "access", "unlink", "mkdir", "rmdir", "chdir", "chmod", "mkfifo":
		in.scans(0, toEnd())
	case "clock_gettime":
		in.writes(1, upTo(timeSize))
	case "time", "pipe":
		in.writes(0, upTo(wordSize))
	case "close", "lseek", "lseek64", "dup", "dup2", "isatty", "umask", "fchmod", "fchown", "ftruncate", "fsync",
		"fdatasync", "posix_fadvise", "getpid", "getuid", "geteuid", "getgid", "getegid", "getpagesize":
	default:
		return false
	}
	in.usesLibrary()
	in.usesKernel()
	return true
}

func (in *interpreter) runtimeFunction(name string) bool {
	switch name {
	case "__errno_location", "__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc":
		in.returns(somewhereIn(inLibrary))
	case "strdup", "strndup":
		in.scans(0, toEnd())
		in.allocates()
	case "realloc", "reallocarray", "free":
		in.effects.Reads.Heap = true
		fallthrough
	case "malloc", "calloc", "aligned_alloc":
		in.allocates()
	case "gettext", "dgettext", "dcgettext", "ngettext", "dngettext", "dcngettext":
		result := somewhereIn(inLibrary)
		for i := range strings.Index(name, "gettext") + 1 { // each prefix adds at most one string
			in.scans(i, toEnd())
			result = join(result, in.arg(i))
		}
		in.usesLibrary()
		in.usesKernel()
		in.returns(result)
	case "getenv":
		in.scans(0, toEnd())
		in.touch(scanning, unknown(64), everywhere())
		in.returns(unknown(64))
	case "abort", "_exit", "_Exit", "__stack_chk_fail", "__assert_fail":
		in.effects.MayHalt = true
	case "setjmp", "_setjmp", "__sigsetjmp", "getcontext", "swapcontext", "vfork":
		in.loseTrack() // what runs before it returns again is not between here and there
		return false
	default:
		return false
	}
	return true
}
