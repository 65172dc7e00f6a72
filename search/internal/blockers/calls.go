package blockers

import (
	"path"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/world"
)

// A purpose is what a function of the C library tells its caller.
type purpose uint8

const (
	unknown purpose = iota
	findsVariable
	findsTerminal
	findsFile
	matchesText
	mayFail
)

// purposeOf also returns what the function gives if it finds nothing, or fails.
func purposeOf(function string) (p purpose, failure int64) {
	switch strings.TrimSuffix(function, "64") {
	case "getenv", "secure_getenv":
		return findsVariable, 0
	case "isatty":
		return findsTerminal, 0
	case "tcgetattr":
		return findsTerminal, -1
	case "fopen", "opendir":
		return findsFile, 0
	case "open", "openat", "stat", "lstat", "fstatat", "access", "faccessat":
		return findsFile, -1
	case "strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp", "bcmp":
		return matchesText, 1
	case "read", "write", "close", "fclose", "fflush", "fstat", "dup", "pipe", "mkdir":
		return mayFail, -1
	}
	return unknown, 0
}

// reasonInCall explains a side of a branch on the result of a call.
func (e explainer) reasonInCall(c condition, isJump bool) reason {
	call, text := e.describeCall(c.call), textIn(block{c.call, e.module})
	p, failure := purposeOf(nameOfCallee(c.call))
	jumps, isKnown := c.jumpsOn(failure)
	needsFailure := jumps == isJump
	switch {
	case !isKnown:
	case needsFailure && (p == mayFail || p == findsFile):
		return reason{call + " never failed", e.unlessSeeds("--max-fail 1")}
	case needsFailure:
	case p == findsVariable && text != "":
		return reason{"the variable " + text + " was never set", e.optionFor(world.LacksVariable, text)}
	case p == findsTerminal:
		return reason{call + " never found a terminal", e.unlessSeeds(e.terminalOption())}
	case p == findsFile:
		return reason{call + " never found its file", e.optionFor(world.LacksFile, text)}
	case p == matchesText && strings.HasPrefix(text, "-"):
		return reason{call + " never matched", "the argument " + shellword.Quote(text)}
	case p == matchesText && text != "":
		return reason{call + " never matched", "--in with an input that has " + shellword.Quote(text)}
	}
	return reason{why: "it tests the result of " + call}
}

// unlessSeeds is for symbolic input, which seeds does not take.
func (e explainer) unlessSeeds(option string) string {
	if e.summary.Seeds != nil {
		return ""
	}
	return option
}

func (e explainer) terminalOption() string {
	lack := world.NewLack(world.LacksTerminal, world.StreamName(0), shellword.Quote)
	if i := slices.IndexFunc(e.summary.AskedInVain, func(l world.Lack) bool { return l.Kind == world.LacksTerminal }); i >= 0 {
		lack = e.summary.AskedInVain[i]
	}
	return lack.Option
}

// optionFor supplies a variable or a file, whose name may be unknown. A symbolic one is for a search that has others.
func (e explainer) optionFor(kind world.LackKind, name string) string {
	isSymbolic := e.summary.Seeds == nil && e.summary.Inferred == nil
	switch {
	case name == "" && isSymbolic:
		return "--sym-files 1 N, --file or --mount"
	case name == "":
		return "--file or --mount"
	case isSymbolic || path.IsAbs(name):
		return world.NewLack(kind, name, shellword.Quote).Option
	case kind == world.LacksVariable:
		return "--env " + shellword.Quote(name+"=VALUE")
	}
	return "--file " + shellword.Quote(name+"=HOSTPATH")
}
