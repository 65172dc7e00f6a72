package harness

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/cfgrecover/suggest"
)

// A Request is what a user asks of a function.
type Request struct {
	Call    string   // with its arguments, or a bare name
	Targets []string // those of the form return:VALUE get a place
	Prints  bool     // the result is to be printed

	NeedsArguments bool    // a bare name is refused
	Start          Starter // if set, the file's own functions are tried for the objects that a bare name takes
	// Earlier is the Entry, or failing that the text, of the guess of a search that is to go on. It stands, whatever this build would guess.
	Earlier string
}

// Plan reads a request for the file at a path of the host, and guesses the arguments of a bare name.
func Plan(path string, r Request) (*Call, error) {
	c, isBare, err := parseCall(r.Call)
	if err != nil {
		return nil, fmt.Errorf("--call %+q: %w", r.Call, err)
	}
	file, err := elffile.Open(path)
	if err != nil {
		return nil, err
	}
	addr, isChosen, err := findCalled(file, c.Function)
	if err != nil {
		return nil, fmt.Errorf("--call %+q: %s %w", c.Function, path, err)
	}
	var declared *debuginfo.Prototype
	if !isChosen {
		declared = debuginfo.Open(file).Prototype(addr)
	}
	if c.prints, c.declared = r.Prints, declared; declared != nil {
		c.width = widthOf(declared.Result)
	}
	switch {
	case isBare && r.NeedsArguments:
		err = errors.New("guessed arguments cannot be compared")
	case isBare && isChosen:
		err = errors.New("the loader chooses its code, so its arguments cannot be guessed")
	case isBare:
		err = c.guessOrRecall(file, addr, r)
	case declared != nil && len(c.arguments) < declared.IntegerCount():
		return nil, fmt.Errorf("--call %+q: column %d: %s is declared with %d arguments, and this gives %d",
			r.Call, len([]rune(strings.TrimSpace(r.Call))), c.Function, declared.IntegerCount(), len(c.arguments))
	}
	if err != nil {
		return nil, fmt.Errorf("--call %s: %w; state them, as in %[1]s(sym:16, 16)", c.Function, err)
	}
	for _, target := range r.Targets {
		if err := c.watch(target); err != nil {
			return nil, fmt.Errorf("target %q: %w", target, err)
		}
	}
	return c, nil
}

func (c *Call) guessOrRecall(file *elffile.File, addr uint64, r Request) error {
	earlier := CallOf(callPrefix + strings.TrimPrefix(r.Earlier, callPrefix))
	if earlier == nil || earlier.Function != c.Function {
		return c.guess(file, addr, r.Start)
	}
	var err error
	if c.trust = earlier.trust; c.trust == stated {
		err = c.guess(file, addr, nil)
	}
	c.arguments = earlier.arguments
	return err
}

func widthOf(result *debuginfo.Type) int {
	switch {
	case result == nil || result.Kind == debuginfo.FloatType:
		return noResult
	case result.Kind != debuginfo.RecordType && slices.Contains([]uint64{1, 2, 4, 8}, result.Size):
		return int(result.Size)
	}
	return 0
}

// findCalled also takes a function whose code a resolver chooses, and then returns the resolver.
func findCalled(file *elffile.File, function string) (addr uint64, isChosen bool, err error) {
	if symbols := file.Lookup(function); len(symbols) > 0 && symbols[0].Indirect {
		return symbols[0].Addr, true, nil
	}
	if addr, err = findTarget(file, function); err != nil && !strings.HasPrefix(function, "0x") {
		var names []string
		for _, s := range file.Symbols() {
			if s.Func {
				names = append(names, s.Name)
			}
		}
		if hint := suggest.Hint(function, names); hint != "" {
			err = errors.New("defines no such function" + hint)
		}
	}
	return addr, false, err
}

// planCall is planDriver's choice of the function, for a Call.
func (d *driver) planCall(img *image, c *Call) (err error) {
	d.stated, d.file = c, img.file
	if d.main, err = findMain(img); err != nil {
		return err
	}
	if c.whole().has(func(a argument) bool {
		if a.kind == nested {
			var addr uint64
			if addr, _, err = findCalled(img.file, a.function); err == nil && (addr == d.main || addr == img.file.Entry) {
				err = errors.New("starts there already; leave --call out, or name another function")
			}
			if err != nil && a.function != c.Function {
				err = fmt.Errorf("is to have %+q, and %w", a.function, err)
			}
		}
		return err != nil
	}) {
		return err
	}
	if c.prints {
		d.printf, _ = img.resolve("printf") // a static program that lacks it prints nothing
	}
	if c.records {
		d.fflush, _ = img.resolve("fflush")
	}
	if d.malloc, err = img.resolve("malloc"); err != nil {
		return err
	}
	return d.planStart(img)
}

func returnValue(target string) (value int64, isReturn bool, err error) {
	prefix, rest, hasColon := strings.Cut(strings.ToLower(target), ":")
	if rest = strings.TrimSpace(rest); !hasColon || strings.TrimSpace(prefix) != "return" {
		return 0, false, nil
	}
	if value, err = parseNumber(rest); err != nil && rest != "null" {
		return 0, true, errors.New("a result is a number of up to 64 bits, or null")
	}
	return value, true, nil
}

func (c *Call) watch(target string) error {
	value, isReturn, err := returnValue(target)
	switch bits := 8 * c.width; {
	case err != nil || !isReturn:
		return err
	case c.width == noResult:
		return fmt.Errorf("%s is declared to return no integer or pointer", c.Function)
	case bits > 0 && bits < 64 && (value >= 1<<bits || value < -1<<(bits-1)):
		return fmt.Errorf("%s is declared to return %d bits", c.Function, bits)
	case !slices.Contains(c.returns, value):
		c.returns = append(c.returns, value)
	}
	return nil
}

// ReturnPlace returns the instruction of a copy that runs only if the target return:VALUE is met.
// If the result's width is not known, a run may meet the target without it.
func (c *Call) ReturnPlace(file *elffile.File, target string) (addr uint64, isSure bool, err error) {
	value, _, err := returnValue(target)
	if err != nil {
		return 0, false, err
	}
	i, code := slices.Index(c.returns, value), file.ELF().Section(codeSection)
	if i < 0 || code == nil {
		return 0, false, errors.New("the call was not prepared for this result")
	}
	return code.Addr + code.Size - uint64(len(c.returns)-i), c.width != 0, nil
}

// Start returns the address of the function in a file, or that of its resolver.
func (c *Call) Start(file *elffile.File) uint64 {
	addr, _, _ := findCalled(file, c.Function) // Make has found it
	return addr
}
