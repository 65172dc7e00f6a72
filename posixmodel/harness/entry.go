// Package harness makes a program of a fuzz target. It adds a few instructions to a copy of the
// target's file, which then reads standard input and hands it to the target. The model and the
// real CPU both run that copy, and equal files give equal copies, so a case needs only the function's name.
//
// A [Call] is made in the same way, with arguments that the added code builds. For a bare name, a walker finds how the
// function uses them, and a guesser makes blocks and numbers to suit. A builder then tries the file's other functions in
// the model, to find those that make the objects that it takes.
package harness

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/world"
)

// A Copy is such a program, in a temporary file. The zero value stands for none.
type Copy struct {
	Path string
	lock *os.File // on its directory
}

// Make writes the copy of a program or library that calls function, which is a fuzz target or the Entry of a Call. With no function it makes none.
func Make(program, function string) (Copy, error) {
	if function == "" {
		return Copy{}, nil
	}
	host, err := world.FindProgram(program)
	if err != nil {
		return Copy{}, err
	}
	file, err := elffile.Open(host)
	if err != nil {
		return Copy{}, err
	}
	call, err := parseEntry(function)
	if err != nil {
		return Copy{}, err
	}
	data, err := rewrite(file, function)
	if err != nil && call != nil {
		return Copy{}, fmt.Errorf("--call %s: %s %w", call.Function, host, err)
	} else if err != nil {
		return Copy{}, fmt.Errorf("--entry %s: %s %w", function, host, err)
	}
	return save(host, data)
}

// save lets those run the copy who may read the original.
func save(original string, data []byte) (Copy, error) {
	info, err := os.Stat(original)
	if err != nil {
		return Copy{}, err
	}
	temp, err := filepath.EvalSymlinks(os.TempDir())
	if err == nil {
		temp, err = filepath.Abs(temp)
	}
	if err == nil {
		sweep(temp)
		temp, err = os.MkdirTemp(temp, dirPrefix)
	}
	if err != nil {
		return Copy{}, fmt.Errorf("--entry needs a temporary directory: %w; name another with TMPDIR", err)
	}
	c, others := Copy{filepath.Join(temp, filepath.Base(original)), lock(temp)}, info.Mode()&0o004
	if err := errors.Join(os.WriteFile(c.Path, data, 0o700), os.Chmod(c.Path, 0o700|others|others>>2), os.Chmod(temp, 0o711)); err != nil {
		c.Remove()
		return Copy{}, fmt.Errorf("--entry: %w", err)
	}
	return c, nil
}

// Remove deletes the copy.
func (c Copy) Remove() {
	if c.Path != "" {
		os.RemoveAll(filepath.Dir(c.Path))
		c.lock.Close()
	}
}

// IsAdded reports whether an address of a copy lies in the code that the original lacks.
func IsAdded(file *elffile.File, addr uint64) bool {
	if file.ELF() == nil {
		return false
	}
	s := file.ELF().Section(codeSection)
	return s != nil && addr-s.Addr < s.Size
}

// DriverStart returns the address of the code that a copy runs in place of main.
func DriverStart(file *elffile.File) uint64 { return file.ELF().Section(codeSection).Addr }

// rewrite returns the bytes of the copy. Its errors go on from the file's name.
func rewrite(file *elffile.File, function string) ([]byte, error) {
	img, err := newImage(file)
	if err != nil {
		return nil, err
	}
	d, err := planDriver(img, function)
	if err != nil {
		return nil, err
	}
	if img.isLibrary() {
		img.adoptLoader()
	}
	code := d.assemble(img.codeAddr())
	if d.main != 0 {
		jump := assembler{base: d.main}
		jump.relative("e9", img.codeAddr()) // jmp
		img.patch(d.main, jump.code)
	}
	if img.isLibrary() {
		img.header.Entry = d.start
	}
	silenceFeedback(img)
	return img.finish(code), nil
}

func planDriver(img *image, function string) (d *driver, err error) {
	if err := refuseSanitizers(img.file); err != nil {
		return nil, err
	}
	d = &driver{resetsSignals: defined(img.file, "__sanitizer_set_death_callback") != 0}
	if call := CallOf(function); call != nil {
		return d, d.planCall(img, call)
	}
	if d.target.addr, err = findTarget(img.file, function); err != nil {
		return nil, err
	}
	d.initialize.addr = defined(img.file, "LLVMFuzzerInitialize")
	if d.main, err = findMain(img); err != nil {
		return nil, err
	}
	if d.main == d.target.addr {
		return nil, errors.New("starts there already; leave --entry out, or name a function that takes a pointer and a size")
	}
	if d.signature, err = signatureOf(img.file, d.target.addr, cfg.Recover); err != nil {
		return nil, err
	}
	if d.malloc, err = img.resolve("malloc"); err != nil {
		return nil, err
	}
	if d.free, err = img.resolve("free"); err != nil {
		return nil, err
	}
	return d, d.planStart(img)
}

// planStart finds what a library needs to start as a program.
func (d *driver) planStart(img *image) (err error) {
	if !img.isLibrary() {
		return nil
	}
	if d.constructors, err = img.constructors(); err != nil {
		return err
	}
	d.startMain, err = img.resolve("__libc_start_main")
	return err
}

// defined returns the address of a function of the file, or zero.
func defined(file *elffile.File, name string) uint64 {
	for _, s := range file.Lookup(name) {
		if file.IsCode(s.Addr) && !s.Indirect {
			return s.Addr
		}
	}
	return 0
}

func findTarget(file *elffile.File, function string) (uint64, error) {
	if addr := defined(file, function); addr != 0 {
		return addr, nil
	}
	digits, isAddress := strings.CutPrefix(function, "0x")
	if !isAddress {
		return 0, errors.New("defines no such function; name the library that does, or give the address as objdump prints it")
	}
	addr, err := strconv.ParseUint(digits, 16, 64)
	if err != nil || !file.IsCode(addr) {
		return 0, errors.New("has no code there")
	}
	if s, ok := file.SymbolAt(addr); ok && s.Func && s.Addr != addr {
		return 0, fmt.Errorf("has the middle of %s there; give its start", s.Name)
	}
	return addr, nil
}

// findMain returns zero for a library that has none.
func findMain(img *image) (uint64, error) {
	const jumpSize = 5
	main := defined(img.file, "main")
	if main == 0 && img.isLibrary() {
		return 0, nil
	}
	var starts []uint64
	if main == 0 {
		graph := cfg.Recover(img.file)
		if graph.Main == nil || defined(img.file, "main.main") != 0 {
			return 0, errors.New("does not start through a C library's main; build the target as a shared library")
		}
		main = graph.Main.Addr
		for _, f := range graph.Functions {
			starts = append(starts, f.Addr)
		}
	}
	for _, s := range img.file.Symbols() {
		starts = append(starts, s.Addr)
	}
	_, fits := img.file.Bytes(main, jumpSize)
	if !fits || slices.ContainsFunc(starts, func(addr uint64) bool { return main < addr && addr < main+jumpSize }) {
		return 0, errors.New("has a main that is too short to be replaced; build it with -O0 or -O2, or as a shared library")
	}
	return main, nil
}

// refuseSanitizers names what a driver cannot serve: a library whose runtime or callbacks nobody would define,
// and MemorySanitizer, which would not see the input being read.
func refuseSanitizers(file *elffile.File) error {
	imported, _ := file.ELF().DynamicSymbols() // a static program has none
	for _, s := range []struct{ symbol, name string }{
		{"__asan_init", "AddressSanitizer"}, {"__msan_init", "MemorySanitizer"}, {"__tsan_init", "ThreadSanitizer"},
	} {
		if file.Interpreter != "" && s.symbol != "__msan_init" {
			continue
		}
		if defined(file, s.symbol) != 0 || slices.ContainsFunc(imported, func(i elf.Symbol) bool { return i.Name == s.symbol }) {
			return fmt.Errorf("was built with %s; use a build without it, since binexec checks the heap itself", s.name)
		}
	}
	needsCallback := func(s elf.Symbol) bool {
		return s.Section == elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_WEAK && strings.HasPrefix(s.Name, "__sanitizer_cov_")
	}
	if file.Interpreter == "" && slices.ContainsFunc(imported, needsCallback) {
		return errors.New("needs a fuzzer's coverage callbacks; build it without -fsanitize=fuzzer-no-link, or link it into a program")
	}
	return nil
}

// silenceFeedback makes a fuzzer's callbacks return at once. They index tables by the operands of every comparison.
func silenceFeedback(img *image) {
	const ret = 0xc3
	for _, s := range img.file.Symbols() {
		if s.Func && (strings.HasPrefix(s.Name, "__sanitizer_cov_trace_") || strings.HasPrefix(s.Name, "__sanitizer_weak_hook_")) {
			img.patch(s.Addr, []byte{ret})
		}
	}
}
