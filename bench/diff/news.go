package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/binexec/binexec/search/testcase"
)

// A tool is a program of coreutils, with some of its changes.
type tool struct {
	name    string
	changes []change
}

// A change is an entry of NEWS. Its patterns are for the texts of describeInput and describeConduct.
type change struct {
	news                string
	input, old, current string
	example             []string // the tool's words, after any --env for binexec
}

const (
	succeeds = `\Aexit status 0\n`
	fails    = `\Aexit status [1-9]`
	crashes  = `\Asignal `
)

// newOption is a change by which a long option is no longer refused, but works.
func newOption(name string, operands ...string) change {
	option, _, _ := strings.Cut(name, "=")
	return change{"takes " + option, "", `unrecognized option '` + abbreviations(option) + `['=]`, succeeds, append([]string{name}, operands...)}
}

// abbreviations returns a pattern for a long option, and for its beginnings.
func abbreviations(option string) string {
	var forms []string
	for size := len("--x"); size <= len(option); size++ {
		forms = append(forms, option[:size])
	}
	return "(" + strings.Join(forms, "|") + ")"
}

// endedNumber is a change by which a number with letters behind it is refused.
func endedNumber(what, complaint string, example ...string) change {
	return change{what + " refuses a number that does not end properly", "", succeeds, fails + `.*` + complaint + `[^\n]*'\s*\+?\d+[^\d']`, example}
}

// tools were fixed before anything was measured. Do not add, drop or move one for its result.
func tools() []tool {
	const beyond64Bits, beyond128Bits = "99999999999999999999", "1000000000000000000000000000000000000000"
	return []tool{
		{"cat", []change{{`-E shows \r\n as ^M$`, "", `\r\$`, `\^M\$`, []string{"-E", "--sym-stdin", `a\r\n?`}}}},
		{"cksum", []change{
			{"takes -a", "", `invalid option -- 'a'|unrecognized option '` + abbreviations("--algorithm"), succeeds, []string{"-a", "md5"}},
			{"takes --check", "", `invalid option -- 'c'|unrecognized option '` + abbreviations("--check"), `no properly formatted|: OK`, []string{"--check"}},
			newOption("--debug"),
		}},
		{"date", []change{
			newOption("--resolution"),
			{"military time zones have the usual sign", `(?i)(-d|--d\w*=?|\s|\d)[a-ik-y]\s*$`, succeeds + `.*\d\d:\d\d:\d\d`, succeeds + `.*\d\d:\d\d:\d\d`, []string{"-d", "09:00B"}},
		}},
		{"dd", []change{
			{"takes iseek= and oseek=", `[io]seek=`, fails, succeeds, []string{"iseek=0"}},
			{"a count that ends in B is of bytes", `(count|skip|seek)=\w*\dB`, fails, succeeds, []string{"count=1B"}},
		}},
		{"dircolors", []change{
			newOption("--print-ls-colors"),
			{"the database matches COLORTERM", `COLORTERM=.`, `LS_COLORS='';|LS_COLORS ''|unrecognized keyword`, succeeds + `.*LS_COLORS.'rs=`, []string{"--env=COLORTERM=1", "-b"}},
		}},
		{"du", []change{endedNumber("-d", "invalid maximum depth", "-d", "1x")}},
		{"env", []change{{"-S splits at unusual white space", `(-\w*S|--s).*[\n\v\f\r]`, crashes + `|'[^']*\\[nvfr]`, succeeds + `|env: '[^'\\]*'`, []string{"-S", "a\vb"}}}},
		{"expr", []change{
			{"takes big numbers", "", `out of range|too large`, `\Aexit status [01]\n-?\d`, []string{beyond64Bits, "+", "1"}},
		}},
		{"factor", []change{{"takes big numbers", "", `is too large`, `\Aexit status \d\n\d{39,}:`, []string{beyond128Bits}}}},
		{"ls", []change{
			newOption("--zero"),
			{"takes --sort=width", "", `invalid argument 'w\w*' for '--sort'`, succeeds, []string{"--sort=width"}},
			{"takes --time=birth", "", `invalid argument '(b|cr)\w*' for '--time'`, succeeds, []string{"--time=birth"}},
			{"--classify takes a value", "", `'--classify' doesn't allow an argument`, succeeds, []string{"--classify=never"}},
		}},
		{"md5sum", []change{{"--check takes CRLF", `\r`, `FAILED open or read`, `: (OK|FAILED)\n`, []string{"-c", "--sym-stdin", `d41d8cd98f00b204e9800998ecf8427e  /dev/null\r\n?`}}}},
		{"nl", []change{
			{"-i takes a negative number", "", `invalid line number increment: '\s*-\d`, succeeds, []string{"-i", "-1"}},
			{"-d with one character keeps the colon", `(-\w*d|--se\S*)[ =]?(.) .*:`, succeeds, succeeds, []string{"-d", "x", "--sym-stdin", `x:x:\na?`}},
		}},
		{"ptx", []change{endedNumber("-g or -w", "invalid (gap|line) width", "-g", "1x")}},
		{"shuf", []change{endedNumber("-n", "invalid line count", "-n", "1x")}},
		{"sort", []change{
			endedNumber("--batch-size", "invalid suffix in --b", "--batch-size=2x"),
			{"-V orders corner cases as documented", `-\w*V|--version-|=v`, succeeds + `.`, succeeds + `.`, []string{"-V", "--sym-stdin", `a..a\na.+\n?`}},
		}},
		{"stat", []change{
			newOption("--cached=never", "-c%n", "/"),
			{"takes %Hd, %Ld, %Hr, %Lr and %r", `%[^a-zA-Z%]*([HL][dr]|r)`, succeeds + `.*\?`, succeeds + `.*\d`, []string{"-c%Hr", "/dev/null"}},
			{"shows the device as major,minor", "", `Device: \w+h/\d+d`, `Device: \d+,\d+`, []string{"/dev/null"}},
		}},
		{"sum", []change{{"names a single file", "", succeeds + `\d+ +\d+\n`, succeeds + `\d+ +\d+ .`, []string{"/dev/null"}}}},
		{"wc", []change{newOption("--debug")}},
	}
}

func isHeldOut(index int) bool { return index%3 == 2 }

// isShownBy reports whether a difference is this change.
func (c change) isShownBy(d testcase.Difference, stored *testcase.Case) bool {
	matches := func(pattern, text string) bool { return regexp.MustCompile("(?s)" + pattern).MatchString(text) }
	return d.Native == testcase.Confirmed &&
		matches(c.input, describeInput(stored)) && matches(c.old, describeConduct(d.Old)) && matches(c.current, describeConduct(d.New))
}

// describeInput gives the arguments, any COLORTERM, standard input and the files, with spaces between them.
func describeInput(c *testcase.Case) string {
	words := c.Input.Argv[1:]
	for _, setting := range c.Input.Env {
		if strings.HasPrefix(setting, "COLORTERM=") {
			words = append(words, setting)
		}
	}
	words = append(words, string(c.Input.Stdin))
	for _, f := range c.Input.Files {
		words = append(words, string(f.Data))
	}
	return strings.Join(words, " ")
}

// describeConduct gives a line with the outcome, and then the first that differs of each output.
func describeConduct(c testcase.Conduct) string {
	text := fmt.Sprintln(c.Outcome)
	for _, line := range []*testcase.Text{c.Stdout, c.Stderr} {
		if line != nil {
			text += string(*line)
		}
	}
	return text
}
