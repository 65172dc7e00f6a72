package libcspec

import "strings"

// A row holds for each of its names. No name is in two rows.
type row struct {
	names string
	Function
}

// many is the arity of a function that may use every argument register.
const many = 6

// returning is the row of a function that runs none of the program's code, and does only what the row says.
func returning(names string, arity int, traits Traits, effects ...Effect) row {
	return row{names, Function{arity, Returns, Described | traits, effects}}
}

// undescribed is the row of a function that may do anything to data.
func undescribed(names string, control Control, traits Traits) row {
	return row{names, Function{many, control, traits, nil}}
}

func scans(arg int, size Size) Effect   { return Effect{Scans, arg, size} }
func writes(arg int, size Size) Effect  { return Effect{Writes, arg, size} }
func updates(arg int, size Size) Effect { return Effect{Updates, arg, size} }
func copies(arg int, size Size) Effect  { return Effect{Copies, arg, size} }
func (k Kind) of(arg int) Effect        { return Effect{Kind: k, Arg: arg} }
func count(args ...int) Size            { return Size{Factors: args} }

// Sizes and effects that several rows share.
var (
	text     = Size{}
	oneInt   = Size{Bytes: 4}
	oneWord  = Size{Bytes: 8}
	mbstate  = Size{Bytes: 8}
	timespec = Size{Bytes: 16}
	tm       = Size{Bytes: 56}
	stat     = Size{Bytes: 144}

	returnsFirst  = ReturnsArg.of(0)
	returnsLength = Effect{Kind: ReturnsLength}
	returnsOwn    = Effect{Kind: ReturnsOwn}
)

const (
	none   Traits = 0
	system        = SetsErrno | UsesKernel
	stream        = system | UsesOwnData
	broad         = Coarse | ReadsAnything
)

var table = []row{
	// Memory and strings
	returning("memcpy memmove", 3, none, copies(1, count(2)), writes(0, count(2)), returnsFirst),
	returning("mempcpy", many, none, copies(1, count(2)), writes(0, count(2)), ReturnsInto.of(0)),
	returning("memset", 3, none, writes(0, count(2)), returnsFirst),
	returning("memset_explicit", many, none, writes(0, count(2)), returnsFirst),
	returning("explicit_bzero", many, none, writes(0, count(1)), returnsFirst),
	returning("strlcpy", many, none, scans(1, text), writes(0, count(2)), returnsLength),
	returning("strlcat", many, none, scans(1, text), updates(0, count(2)), returnsLength),
	returning("strncpy", 3, none, scans(1, count(2)), writes(0, count(2)), returnsFirst),
	returning("stpncpy", many, none, scans(1, count(2)), writes(0, count(2)), ReturnsInto.of(0)),
	returning("strcpy", 2, none, scans(1, text), writes(0, text), returnsFirst),
	returning("stpcpy", many, none, scans(1, text), writes(0, text), ReturnsInto.of(0)),
	returning("strcat", 2, none, scans(1, text), updates(0, text), returnsFirst),
	returning("strncat", many, none, scans(1, text), updates(0, text), returnsFirst),
	returning("strlen", 1, none, scans(0, text), returnsLength),
	returning("strnlen", many, none, scans(0, text), returnsLength),
	returning("memcmp strncmp", 3, none, scans(0, count(2)), scans(1, count(2))),
	returning("bcmp __memcmpeq", many, none, scans(0, count(2)), scans(1, count(2))),
	returning("strcmp", 2, none, scans(0, text), scans(1, text)),
	returning("strspn strcspn", many, none, scans(0, text), scans(1, text)),
	returning("strcasecmp", 2, ReadsLocale, scans(0, text), scans(1, text)),
	returning("strncasecmp", many, ReadsLocale, scans(0, text), scans(1, text)),
	returning("strchr strrchr", 2, none, scans(0, text), ReturnsInto.of(0)),
	returning("memchr", 3, none, scans(0, text), ReturnsInto.of(0)),
	returning("strchrnul rawmemchr memrchr", many, none, scans(0, text), ReturnsInto.of(0)),
	returning("strstr strpbrk", many, none, scans(0, text), scans(1, text), ReturnsInto.of(0)),
	{"qsort", Function{many, Anywhere, Described | Coarse, []Effect{updates(0, count(1, 2)), Sorts.of(0)}}},
	undescribed("strcoll strtok", Returns, none),

	// Numbers, characters and locales
	returning("atoi", 1, SetsErrno, scans(0, text)),
	returning("atol atoll atof", many, SetsErrno, scans(0, text)),
	returning("strtol strtoul", 3, SetsErrno, StoresEnd.of(1), scans(0, text)),
	returning("strtoll strtoull strtoimax strtoumax strtod strtof strtof64 strtold", many, SetsErrno, StoresEnd.of(1), scans(0, text)),
	returning("rand srand random srandom", many, Coarse|SetsErrno|UsesOwnData),
	returning("tolower toupper", 1, ReadsLocale),
	returning("isalpha isdigit isalnum isspace isupper islower isprint ispunct isxdigit __ctype_get_mb_cur_max", many, ReadsLocale),
	returning("towlower towupper iswprint iswalnum iswalpha iswspace iswblank iswcntrl wcwidth", many, ReadsLocale),
	returning("__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc", 0, none, returnsOwn),
	returning("mbsinit", many, none, scans(0, mbstate)),
	returning("mbrtowc mbrtoc32", many, SetsErrno, writes(0, oneInt), scans(1, count(2)), updates(3, mbstate)),
	returning("gettext", many, stream, Translates.of(0)),
	returning("dgettext ngettext", many, stream, Translates.of(1)),
	returning("dcgettext dngettext", many, stream, Translates.of(2)),
	returning("dcngettext", many, stream, Translates.of(3)),
	returning("setlocale bindtextdomain textdomain strerror nl_langinfo localeconv", many, stream|broad, returnsOwn),

	// Formats
	returning("printf", many, stream, Formats.of(0)),
	returning("fprintf dprintf __printf_chk", many, stream, Formats.of(1)),
	returning("__fprintf_chk __dprintf_chk", many, stream, Formats.of(2)),
	returning("sprintf", many, none, writes(0, text), Formats.of(1)),
	returning("snprintf", many, none, writes(0, count(1)), Formats.of(2)),
	returning("__sprintf_chk", many, MayHalt, writes(0, count(2)), Formats.of(3)),
	returning("__snprintf_chk", many, MayHalt, writes(0, count(1)), Formats.of(4)),
	returning("vprintf", many, stream|broad, FormatsList.of(1)),
	returning("vfprintf __vprintf_chk", many, stream|broad, FormatsList.of(2)),
	returning("__vfprintf_chk", many, stream|broad, FormatsList.of(3)),
	returning("vsnprintf", many, broad, writes(0, count(1)), FormatsList.of(3)),
	returning("__vsnprintf_chk", many, broad, writes(0, count(1)), FormatsList.of(5)),
	returning("scanf", many, stream|Coarse, Converts.of(0)),
	returning("fscanf", many, stream|Coarse, Converts.of(1)),
	returning("sscanf", many, Coarse, scans(0, text), Converts.of(1)),
	undescribed("vfscanf vsscanf", Returns, none),
	undescribed("register_printf_function register_printf_specifier register_printf_modifier register_printf_type",
		Anywhere, KeepsPointers|KeepsCallbacks),

	// Streams
	returning("puts", 1, stream, scans(0, text)),
	returning("fputs", 2, stream, scans(0, text)),
	returning("perror", many, stream, scans(0, text)),
	returning("fwrite", many, stream, scans(0, count(1, 2))),
	returning("fread", many, stream, writes(0, count(1, 2))),
	returning("__fread_chk", many, stream|MayHalt, writes(0, count(2, 3))),
	returning("fgets", many, stream, writes(0, count(1)), returnsFirst),
	returning("__fgets_chk", many, stream|MayHalt, writes(0, count(2)), returnsFirst),
	returning("fopen fopen64", many, stream, scans(0, text), scans(1, text), returnsOwn),
	returning("fdopen", many, stream, scans(1, text), returnsOwn),
	returning("getchar", 0, stream),
	returning("putchar getc fgetc", 1, stream),
	returning("putc fputc", 2, stream),
	returning("__overflow __uflow ungetc fflush fclose ferror feof clearerr fileno __fpending __freading", many, stream),
	returning("fseek fseeko fseeko64 ftell ftello ftello64 rewind", many, stream),
	returning("setvbuf setbuf setbuffer", many, stream, KeepsBuffer.of(1)),
	undescribed("getdelim getline opendir readdir readdir64 closedir", Returns, none),
	undescribed("fmemopen open_memstream", Anywhere, KeepsPointers),
	undescribed("fopencookie", Anywhere, KeepsPointers|KeepsCallbacks),

	// The kernel
	returning("read", 3, system, writes(1, count(2))),
	returning("pread pread64", many, system, writes(1, count(2))),
	returning("write", 3, system, scans(1, count(2))),
	returning("pwrite pwrite64", many, system, scans(1, count(2))),
	returning("stat stat64 lstat lstat64", many, system, scans(0, text), writes(1, stat)),
	returning("fstat fstat64", many, system, writes(1, stat)),
	returning("fstatat fstatat64", many, system, writes(2, stat), scans(1, text)),
	returning("open open64 access unlink mkdir rmdir chdir chmod mkfifo", many, system, scans(0, text)),
	returning("openat openat64 unlinkat mkdirat faccessat fchmodat fchownat", many, system, scans(1, text)),
	returning("readlink", many, system, writes(1, count(2)), scans(0, text)),
	returning("pipe", many, system, writes(0, oneWord)),
	returning("close lseek lseek64 dup dup2 isatty fchmod fchown ftruncate ftruncate64 fsync fdatasync", many, system),
	returning("posix_fadvise posix_fadvise64 umask getpid getuid geteuid getgid getegid getpagesize", many, system),
	undescribed("__open_2 link symlink rename", Returns, none),

	// Time
	returning("time", many, system, writes(0, oneWord)),
	returning("clock_gettime", many, system, writes(1, timespec)),
	returning("localtime_r gmtime_r", many, stream|Coarse, scans(0, oneWord), writes(1, tm), ReturnsArg.of(1)),
	returning("mktime timegm", many, stream|Coarse, updates(0, tm)),
	returning("strftime", many, stream|broad, writes(0, count(1))),
	returning("tzset localtime gmtime", many, stream|broad, returnsOwn),

	// The heap and the process
	returning("malloc", 1, Allocates),
	returning("calloc", 2, Allocates),
	returning("aligned_alloc", many, Allocates),
	returning("strdup", 1, Allocates, scans(0, text)),
	returning("strndup", many, Allocates, scans(0, text)),
	returning("realloc", 2, Allocates|Frees),
	returning("reallocarray", many, Allocates|Frees),
	returning("free free_sized free_aligned_sized", 1, Frees),
	returning("__errno_location", 0, none, Effect{Kind: ReturnsErrno}),
	returning("getenv", many, none, scans(0, text), Effect{Kind: ReturnsVariable}),
	undescribed("getopt getopt_long", Returns, none),

	// Ends and jumps
	{"error", Function{many, ExitsUnlessZero, Described | stream, []Effect{Formats.of(2)}}},
	{"error_at_line", Function{many, ExitsUnlessZero, none, []Effect{Formats.of(4)}}},
	{"warn warnx", Function{many, Anywhere, none, []Effect{Formats.of(0)}}},
	{"err errx", Function{many, Exits, none, []Effect{Formats.of(1)}}},
	undescribed("exit verr verrx", Exits, none),
	{"_exit _Exit", Function{many, ExitsAtOnce, Described | MayHalt, nil}},
	{"abort __assert_fail __stack_chk_fail", Function{many, Aborts, Described | MayHalt, nil}},
	undescribed("__assert __assert_perror_fail __chk_fail __fortify_fail __libc_fatal", Aborts, none),
	undescribed("setjmp _setjmp __sigsetjmp getcontext swapcontext vfork", ReturnsTwice, none),
	undescribed("longjmp _longjmp siglongjmp __longjmp_chk", LongJumps, none),
	undescribed("__cxa_throw __cxa_rethrow", Throws, none),
	undescribed("__longjmp ____longjmp_chk _Unwind_Resume", Unwinds, none),
	undescribed("quick_exit pthread_exit thrd_exit __pthread_unwind_next __libc_start_main", Leaves, none),
	undescribed(`__cxa_bad_cast __cxa_bad_typeid __cxa_pure_virtual __cxa_deleted_virtual __cxa_call_unexpected
		__cxa_call_terminate __cxa_throw_bad_array_new_length _ZSt9terminatev _ZSt10unexpectedv
		_ZSt21__glibcxx_assert_failPKciS0_S0_ _ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE`, Leaves, none),
}

var byName = func() map[string]Function {
	functions := map[string]Function{}
	for _, r := range table {
		for name := range strings.FieldsSeq(r.names) {
			functions[name] = r.Function
		}
	}
	return functions
}()
