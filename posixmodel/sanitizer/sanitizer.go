// Package sanitizer recognises builds with the sanitizers of gcc and clang, sets their options and reads their reports.
package sanitizer

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
)

// A Runtime is a sanitizer that reserves terabytes of addresses. The model cannot run it.
type Runtime struct {
	Name string

	start    string   // the function that starts it
	message  string   // one that only its own code holds
	variable string   // of its options
	options  string   // beside the common ones
	checks   []string // the kinds of the model's findings that it has too
}

// runtimes has LeakSanitizer last, since it is also part of AddressSanitizer. There it is off, as a leak is no fault.
func runtimes() []Runtime {
	return []Runtime{
		{"AddressSanitizer", "__asan_init", "Shadow memory range interleaves", "ASAN_OPTIONS", "detect_leaks=0", []string{
			memcheck.Overflow, memcheck.Underflow, memcheck.UseAfterFree, memcheck.DoubleFree, memcheck.InvalidFree,
			memcheck.SmashedStack, globalOverflow, stackBufferOverflow,
		}},
		{"MemorySanitizer", "__msan_init", "MemorySanitizer can not mmap", "MSAN_OPTIONS", "", []string{uninitialisedValue}},
		{"ThreadSanitizer", "__tsan_init", "ThreadSanitizer: unexpected memory mapping", "TSAN_OPTIONS", "halt_on_error=1", nil},
		{"LeakSanitizer", "__lsan_init", "LeakSanitizer has encountered a fatal error", "LSAN_OPTIONS", "", nil},
	}
}

// Find returns the runtime that a program or one of its libraries holds, or nil.
func Find(files []*elffile.File) *Runtime {
	for _, r := range runtimes() {
		for _, file := range files {
			// A stripped program may have no symbol of a runtime that is linked in, but starts it before all else.
			mayHold := len(file.Lookup(r.start)) > 0 || file.Dynamic(elf.DT_PREINIT_ARRAY) != 0
			if mayHold && bytes.Contains(file.Data, []byte(r.message)) {
				return &r
			}
		}
	}
	return nil
}

// MayReportUndefined reports whether the files seem to hold UndefinedBehaviorSanitizer, which runs as any library does.
func MayReportUndefined(files []*elffile.File) bool {
	return slices.ContainsFunc(files, func(file *elffile.File) bool {
		return bytes.Contains(file.Data, []byte("UBSAN_OPTIONS")) || bytes.Contains(file.Data, []byte("ubsan: too many errors"))
	})
}

// UndefinedTexts returns, for the full runtime and the minimal one, a text that only the code that prints reports uses.
func UndefinedTexts() []string { return []string{"%s runtime error: %s", "ubsan: too many errors"} }

// UndefinedHandlers returns the functions of a file that a failed check of UndefinedBehaviorSanitizer calls.
func UndefinedHandlers(file *elffile.File) (entries []uint64) {
	const prefix = "__ubsan_handle_"
	if len(file.Lookup(prefix+"add_overflow")) == 0 && len(file.Lookup(prefix+"add_overflow_minimal")) == 0 {
		return nil
	}
	for _, s := range file.Symbols() {
		// These two are called to do the check.
		isCheck := strings.Contains(s.Name, "cache_miss") || strings.Contains(s.Name, "function_type_mismatch")
		if s.Func && strings.HasPrefix(s.Name, prefix) && !isCheck && !strings.Contains(s.Name, ".") {
			entries = append(entries, s.Addr)
		}
	}
	return entries
}

// Checks reports whether a run with this runtime would show a kind of memory error.
func (r *Runtime) Checks(kind string) bool {
	return slices.Contains(r.checks, kind) || kind == memcheck.DivisionFault
}

// Environment returns env with the runtime's options: ours, then those of env, then the caller's own.
// Ours stand in for the limit on addresses, and make a report show even if standard error is closed.
func (r *Runtime) Environment(env []string) []string {
	options := []string{fmt.Sprintf("abort_on_error=1:allocator_may_return_null=1:max_allocation_size_mb=%d:hard_rss_limit_mb=%[1]d", world.MaxAddresses>>20), r.options}
	var others []string
	for _, setting := range env {
		if value, ok := strings.CutPrefix(setting, r.variable+"="); ok {
			options = append(options, value)
		} else {
			others = append(others, setting)
		}
	}
	return append(others, r.variable+"="+strings.Join(append(options, os.Getenv(r.variable)), ":"))
}
