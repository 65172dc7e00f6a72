package libcspec

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestNoNameIsInTwoRows(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range table {
		for name := range strings.FieldsSeq(r.names) {
			if seen[name] {
				t.Errorf("%s is in two rows", name)
			}
			seen[name] = true
		}
	}
}

func TestTheTableAgreesWithTheHeaders(t *testing.T) {
	args := []string{"-E", "-P", "-O2", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=2", "-xc", "/dev/null"}
	for header := range strings.FieldsSeq(`assert ctype dirent err errno error fcntl getopt inttypes langinfo libintl locale
		printf pthread setjmp stdio stdlib string sys/stat time uchar unistd wchar wctype`) {
		args = append(args, "-include", header+".h")
	}
	headers, err := exec.Command("gcc", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, m := range regexp.MustCompile(`extern [\w\s*]+?(\w+) \(([^()]*)\)([^;{]*);`).FindAllStringSubmatch(string(headers), -1) {
		parameters, f := strings.Split(m[2], ","), Lookup(m[1])
		if f.Control == Anywhere {
			continue
		}
		checked++
		if f.Control.NeverReturns() != strings.Contains(m[3], "noreturn") || m[2] != "void" && f.Arity < len(parameters) {
			t.Errorf("%s is %+v", m[0], f)
		}
		for _, e := range f.Effects {
			isWritten := e.Kind == Writes || e.Kind == Updates || e.Kind == StoresEnd
			if e.Arg >= len(parameters) || isWritten && strings.Contains(parameters[e.Arg], "const ") {
				t.Errorf("%s cannot have the effect %+v", m[0], e)
			}
			for _, i := range e.Size.Factors {
				if i >= len(parameters) || strings.Contains(parameters[i], "*") {
					t.Errorf("argument %d of %s is no size", i, m[0])
				}
			}
		}
	}
	if checked < 250 {
		t.Errorf("only %d of %d functions were found in the headers", checked, len(byName))
	}
}

func TestControlEffectsOfVariantsAndStrangers(t *testing.T) {
	for name, want := range map[string]Control{
		"verrx": Exits, "__chk_fail": Aborts, "pipe": Returns, "mktime": Returns, "__getdelim": Returns, "__isoc23_sscanf": Returns,
		"__fread_unlocked_chk": Returns, "__longjmp": Unwinds, "_ZSt20__throw_length_errorPKc": Leaves,
		"qsort": Anywhere, "read64": Anywhere, "__exit": Anywhere, "": Anywhere,
	} {
		if got := Lookup(name).Control; got != want {
			t.Errorf("%q has control effect %d, want %d", name, got, want)
		}
	}
}
