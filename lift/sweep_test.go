package lift

import (
	"debug/elf"
	"flag"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/binexec/binexec/lift/x86"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

var sweepPattern = flag.String("sweep", "", "also look for unknown instructions in the files that match this `pattern`")

// leftOut matches the mnemonics of AVX-512's masks, FMA4 and TSX. Libraries ask CPUID before they use those.
var leftOut = regexp.MustCompile(`^(k.*|vfn?m(add|sub)+[ps][sd]|xbegin|xend|xabort|xtest)$`)

// sweep reports each operation in a file's code that has no meaning.
func sweep(t *testing.T, path string) {
	file, err := elf.Open(path)
	if err != nil {
		t.Skip(err)
	}
	defer file.Close()
	text, reported := textOf(t, file), map[string]bool{}
	for addr := text.base; len(text.from(addr)) > 0; {
		var s step
		err := text.decode(addr, &s)
		if name := x86.Mnemonic(s.inst.Op); s.meaning == nil && s.inst.Encoding != x86.EVEX && !reported[name] {
			reported[name] = true
			if err != nil {
				t.Errorf("at %#x: %v", addr, err)
			} else if !leftOut.MatchString(name) {
				t.Errorf("at %#x: %s is not lifted", addr, s.inst.Text(addr))
			}
		}
		addr += uint64(max(s.inst.Len, 1))
	}
}

func TestSystemLibrariesAreLifted(t *testing.T) {
	paths, _ := filepath.Glob(*sweepPattern)
	for name := range strings.FieldsSeq("libc.so.6 ld-linux-x86-64.so.2 libm.so.6 libstdc++.so.6 libgcc_s.so.1") {
		paths = append(paths, "/lib/x86_64-linux-gnu/"+name)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { sweep(t, path) })
	}
}

func TestVectorisedCodeIsLifted(t *testing.T) {
	for _, compiler := range []string{"gcc", "clang"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			object := filepath.Join(t.TempDir(), "kernels.o")
			build := exec.Command(testbuild.Need(t, compiler), "-c", "-O3", "-march=x86-64-v3", "-mtune=skylake", "-ffast-math",
				"-fno-unroll-loops", "-o", object, "testdata/kernels.c")
			if out, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			sweep(t, object)
		})
	}
}

// opcodeLeads returns what can stand before an opcode byte: each map, under each prefix, size and vector length.
func opcodeLeads() (leads []string) {
	for i, escape := range []string{"\x0f", "\x0f\x38", "\x0f\x3a"} {
		for selector, prefix := range []string{"", "\x66", "\xf3", "\xf2"} {
			leads = append(leads, prefix+escape, prefix+"\x48"+escape)
			for _, sizes := range []byte{0, 0x04, 0x80, 0x84} {
				leads = append(leads, string([]byte{0xc4, 0xe1 + byte(i), 0x78 | sizes | byte(selector)}))
			}
		}
	}
	return leads
}

func TestEveryOpcodeGivesAValidBlock(t *testing.T) {
	for _, lead := range opcodeLeads() {
		for opcode := range 256 {
			for digit := range byte(8) {
				for _, modrm := range []byte{0x04, 0xc1} {
					code := append([]byte(lead), byte(opcode), modrm|digit<<3, 0x9b+37*digit, 0xff)
					if err := Lift(code, origin, origin, Options{StopBefore: func(uint64) bool { return true }}).Validate(); err != nil {
						t.Fatalf("% x: %v", code, err)
					}
				}
			}
		}
	}
}
