package debuginfo

import (
	"bytes"
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/testbins/support/fuzztest"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// askEverything reads a file both as a program, and as the separate debug file of a stripped one.
func askEverything(t *testing.T, data []byte, stripped *elffile.File) {
	infos := []*Info{OpenWith(stripped, func() []byte { return data })}
	if file, err := elffile.Parse(os.DevNull, data); err == nil {
		infos = append(infos, Open(file))
	}
	for _, info := range infos {
		if addrs, err := info.Addresses("program.c", 3); (err == nil) != (len(addrs) > 0) {
			t.Fatalf("line 3 is at %#x (%v)", addrs, err)
		}
		for row := range info.Lines() {
			if row.End <= row.Addr || row.Line < 1 {
				t.Fatalf("the row %+v is empty", row)
			}
		}
		for _, addr := range info.Functions("main") {
			info.InlinedCalls(addr)
			info.Describe(addr)
		}
	}
}

func FuzzDWARF(f *testing.F) {
	var originals [][]byte
	for _, flags := range []string{"-gdwarf-5", "-gdwarf-4", "-gdwarf-5 -gdwarf64", "-gdwarf-3 -gz"} {
		originals = append(originals, must(os.ReadFile(testbuild.C(f, source, strings.Fields("-O2 -nostdlib -static -e main "+flags)...))))
	}
	stripped := must(elffile.Open(testbuild.C(f, source, "-O2", "-nostdlib", "-static", "-e", "main", "-s")))
	fuzztest.Damage(f, originals, func(t *testing.T, _ int, data []byte) { askEverything(t, data, stripped) })
}

func FuzzDemangle(f *testing.F) {
	for _, name := range []string{"_ZN2ns6Parser4feedIJiPKcEEEDTcl1fspfp_EEDpT_", "_ZNSt6vectorIS_IiSaIiEESaIS1_EE9push_backERKS1_", "_RINvNtC3std3mem8align_ofTjRB2_EE"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		fuzztest.Bounded(t, len(name), func() {
			if text := Demangle(name); len(text) > max(len(name), 1<<maxNameBits) {
				t.Errorf("the name has %d bytes", len(text))
			}
		})
	})
}

func TestCostlyNamesStayMangled(t *testing.T) {
	doubling := "_Z1fIiEv1AIT_E1BIS2_S2_E"
	for part := int64(4); part < 60; part++ {
		previous := "S" + strings.ToUpper(strconv.FormatInt(part, 36)) + "_"
		doubling += "S0_I" + previous + previous + "E"
	}
	if start := doubling[:len("_Z1fIiEv1AIT_E1BIS2_S2_E")+11]; Demangle(start) != "void f<int>(A<int>, B<A<int>, A<int> >, A<B<A<int>, A<int> >, B<A<int>, A<int> > >)" {
		t.Errorf("%s is %s", start, Demangle(start))
	}
	for _, name := range []string{doubling, "_Z1f" + strings.Repeat("P", 60_000) + "i"} {
		if text := Demangle(name); text != name {
			t.Errorf("%.40s became %.40s", name, text)
		}
	}
}

// withSections returns a program whose debugging data is just the given sections.
func withSections(t *testing.T, program string, sections map[string]string) []byte {
	dir := t.TempDir()
	var args []string
	for name, contents := range sections {
		if err := os.WriteFile(dir+"/"+name, []byte(contents), 0o644); err != nil {
			t.Fatal(err)
		}
		args = append(args, "--add-section", ".debug_"+name+"="+dir+"/"+name)
	}
	run(t, "objcopy", append(args, program, dir+"/program")...)
	return must(os.ReadFile(dir + "/program"))
}

func TestCraftedDWARFCostsLittle(t *testing.T) {
	word := func(n int) string { return string(binary.LittleEndian.AppendUint32(nil, uint32(n))) }
	sized := func(contents string) string { return word(len(contents)) + contents }
	unit := func(table int, entries string) string { return sized("\x04\x00" + word(table) + "\x08" + entries) }
	const (
		// 1 is a unit with a table of lines, 2 a namespace with a name, 3 the same with one from .debug_str, and 4 a function with ranges.
		abbrev = "\x01\x11\x01\x10\x17\x00\x00" + "\x02\x39\x01\x03\x08\x00\x00" + "\x03\x39\x00\x03\x0e\x00\x00" + "\x04\x2e\x00\x55\x17\x00\x00" + "\x00"
		top    = "\x01\x00\x00\x00\x00"
		many   = 20_000
	)
	lines := func(lists string) string { return sized("\x05\x00\x08\x00" + sized("\x01\x01\x01\xfb\x0e\x01"+lists)) }
	long := strings.Repeat("a", 1<<17) + "\x00"
	var overlapping strings.Builder
	for i := range many / 10 {
		overlapping.WriteString(unit(5*i, "\x00"))
	}
	program := testbuild.C(t, source, "-O2", "-nostdlib", "-static", "-e", "main")
	stripped := must(elffile.Open(program))
	for name, sections := range map[string]map[string]string{
		"a number without an end":    {"info": unit(0, top+"\x80")},
		"a trillion directories":     {"info": unit(0, top), "line": lines("\x00\xff\xff\xff\xff\xff\x1f")},
		"a trillion files":           {"info": unit(0, top), "line": lines("\x00\x00\x00\xff\xff\xff\xff\xff\x1f")},
		"files of one long name":     {"info": unit(0, top), "line_str": long, "line": lines("\x00\x00\x01\x01\x1f\xa0\x9c\x01" + strings.Repeat(word(0), many))},
		"units of one long table":    {"info": strings.Repeat(unit(0, top), many/10), "line": lines("\x00\x00\x01\x01\x08\xa0\x9c\x01" + strings.Repeat("a\x00", many))},
		"deep namespaces":            {"info": unit(0, top+strings.Repeat("\x02name\x00", many))},
		"entries of one long name":   {"info": unit(0, top+strings.Repeat("\x03"+word(0), many)), "str": long},
		"functions of one long list": {"info": unit(0, top+strings.Repeat("\x04"+word(0), many)), "ranges": long},
		"overlapping abbreviations":  {"info": overlapping.String(), "abbrev": strings.Repeat("\x01\x11\x00\x00\x00", many) + "\x00"},
		"countless attributes":       {"info": unit(0, strings.Repeat("\x01", many)), "abbrev": "\x01\x11\x01" + strings.Repeat("\x3f\x19", many) + "\x00\x00\x00"},
	} {
		t.Run(name, func(t *testing.T) {
			if sections["abbrev"] == "" {
				sections["abbrev"] = abbrev
			}
			data := withSections(t, program, sections)
			fuzztest.Bounded(t, len(data), func() { askEverything(t, data, stripped) })
			if !bytes.Contains(data, []byte(sections["info"])) || len(Open(must(elffile.Parse(os.DevNull, data))).Functions("main")) != 1 {
				t.Error("the sections were not added, or main is lost")
			}
		})
	}
}
