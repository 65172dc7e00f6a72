package x86

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
)

func TestBinariesAgainstObjdump(t *testing.T) {
	const lib = "/lib/x86_64-linux-gnu/"
	for _, path := range []string{
		lib + "libc.so.6", lib + "ld-linux-x86-64.so.2", lib + "libm.so.6", lib + "libstdc++.so.6",
		"/usr/bin/sort", "/usr/bin/od", "/usr/bin/wc", "/usr/bin/cksum", "/usr/bin/factor",
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			compareWithObjdump(t, path)
		})
	}
}

// TestRareFormsAgainstObjdump covers the corrections that the system's binaries may not call for.
func TestRareFormsAgainstObjdump(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		t.Skip("gcc is missing")
	}
	object := t.TempDir() + "/rare.o"
	if out, err := exec.Command("gcc", "-c", "-o", object, "testdata/rare.s").CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%s", err, out)
	}
	compareWithObjdump(t, object)
}

func compareWithObjdump(t *testing.T, path string) {
	if _, err := exec.LookPath("objdump"); err != nil {
		t.Skip("objdump is missing")
	}
	if _, err := os.Stat(path); err != nil {
		t.Skip(path, " is missing")
	}
	listing, err := exec.Command("objdump", "-d", "-Mintel", "--insn-width=15", path).Output()
	if err != nil {
		t.Fatal(err)
	}
	seen, failed := map[string]bool{}, map[x86asm.Op]bool{}
	for line := range bytes.Lines(listing) {
		fields := strings.Split(strings.TrimSpace(string(line)), "\t")
		if len(fields) != 3 || seen[fields[1]] {
			continue
		}
		seen[fields[1]] = true
		addr, _ := strconv.ParseUint(strings.TrimSuffix(fields[0], ":"), 16, 64)
		code, _ := hex.DecodeString(strings.ReplaceAll(fields[1], " ", ""))
		if len(code) > 1 && code[0] == 0x9b { // objdump joins fwait to the next instruction
			continue
		}
		inst, err := Decode(append(code, 0xcc, 0xcc))
		if err == nil {
			err = agrees(&inst, addr, len(code), fields[2])
		}
		if err != nil && !failed[inst.Op] {
			failed[inst.Op] = true
			t.Errorf("% x, %s: %v", code, fields[2], err)
		}
	}
	if len(seen) == 0 {
		t.Error("objdump listed no instruction")
	}
}

var (
	prefixWords = regexp.MustCompile(`^((lock|rep\w*|data16|addr32|bnd|notrack|[c-gs]s|rex[.\w]*|\{e?vex\}) +)*`)
	annotations = regexp.MustCompile(` *(#.*|<.*)|\{(z|sae|r.-sae|1to\d+)\}|\b[cdes]s:|\+?riz\*\d`)
	predicates  = regexp.MustCompile(`^(v?p?cmp)(?:n?eq|n?l[te]|n?g[te]|ord|unord)(?:_[a-z]+)?(u?[bwdq]|[ps][sd])$|^(v?pclmul)[lh]q[lh](qdq)$`)

	otherNames = map[string]string{"movabs": "mov", "pushf": "pushfq", "popf": "popfq", "xlat": "xlatb"}
	sizeNames  = map[string]int{"BYTE": 1, "WORD": 2, "DWORD": 4, "QWORD": 8, "TBYTE": 10, "XMMWORD": 16, "OWORD": 16, "YMMWORD": 32, "ZMMWORD": 64}
)

// agrees holds an instruction against objdump's text for it.
func agrees(inst *Inst, addr uint64, length int, text string) error {
	if inst.Len != length {
		return fmt.Errorf("length %d", inst.Len)
	}
	text = annotations.ReplaceAllString(prefixWords.ReplaceAllString(text, ""), "")
	name, rest, _ := strings.Cut(text, " ")
	want := strings.FieldsFunc(strings.TrimSpace(rest), func(r rune) bool { return strings.ContainsRune(",{}", r) })
	got := slices.DeleteFunc(slices.Clone(inst.Args[:]), func(arg x86asm.Arg) bool { return arg == nil })
	switch mnemonic := Mnemonic(inst.Op); {
	case mnemonic == "nop" && text == "xchg   ax,ax", name == "int3" && got[0] == x86asm.Imm(3):
		return nil
	case name == mnemonic, otherNames[name] == mnemonic:
	case name == mnemonic[:len(mnemonic)-1], name[:len(name)-1] == mnemonic: // only one of them spells the size
	case predicates.ReplaceAllString(name, "$1$2$3$4") == mnemonic:
		got = got[:len(got)-1]
	default:
		return fmt.Errorf("mnemonic %s", mnemonic)
	}
	if name[0] == 'f' && len(got) == len(want)+1 && got[0] == x86asm.F0 {
		got = got[1:]
	}
	if len(got) != len(want) {
		return fmt.Errorf("operands %v", got)
	}
	for i, arg := range got {
		if !operandAgrees(inst, addr, arg, want[i]) {
			return fmt.Errorf("operand %d of %v is not %s, with %d bytes of memory", i, got, want[i], inst.MemBytes)
		}
	}
	return nil
}

func operandAgrees(inst *Inst, addr uint64, arg x86asm.Arg, want string) bool {
	number, _ := strconv.ParseUint(strings.TrimPrefix(want, "0x"), 16, 64)
	switch arg := arg.(type) {
	case x86asm.Reg:
		return registerName(arg) == want || arg == x86asm.F0 && want == "st"
	case x86asm.Rel:
		target, _ := inst.Target(addr)
		return target == number || inst.Op == x86asm.XBEGIN && addr+uint64(inst.Len)+uint64(arg) == number
	case x86asm.Imm:
		return slices.ContainsFunc([]uint8{8, 16, 32, 64}, func(width uint8) bool {
			return uint64(arg) == number || int64(arg) == bv.Signed(number, width) && number <= bv.Mask(width)
		})
	}
	if words := strings.Fields(want); len(words) == 3 { // as in "QWORD PTR [rax]"
		if want = words[2]; sizeNames[words[0]] != inst.MemBytes {
			return false
		}
	}
	return memoryText(arg.(x86asm.Mem)) == strings.Replace(want, "+0x0]", "]", 1)
}

func registerName(reg x86asm.Reg) string {
	name := strings.ToLower(reg.String())
	switch {
	case reg >= x86asm.SPB && reg <= x86asm.DIB:
		return name[:2] + "l"
	case reg >= x86asm.R8L && reg <= x86asm.R15L:
		return strings.Replace(name, "l", "d", 1)
	case reg >= x86asm.F0 && reg <= x86asm.F7:
		return "st(" + name[1:] + ")"
	case reg >= x86asm.M0 && reg <= x86asm.M7:
		return "m" + name
	case reg >= x86asm.X0 && reg <= x86asm.Z31:
		return name[:1] + "mm" + name[1:]
	}
	return name
}

func memoryText(mem x86asm.Mem) string {
	var segment, sum string
	if mem.Segment == x86asm.FS || mem.Segment == x86asm.GS {
		segment = registerName(mem.Segment) + ":"
	}
	if mem.Base != 0 {
		sum = registerName(mem.Base)
	}
	if mem.Index != 0 {
		sum += fmt.Sprintf("+%s*%d", registerName(mem.Index), mem.Scale)
	}
	switch {
	case sum == "":
		return fmt.Sprintf("%s%#x", segment, uint64(mem.Disp))
	case mem.Disp == 0:
	case mem.Base == x86asm.RIP:
		sum += fmt.Sprintf("+%#x", uint64(mem.Disp))
	default:
		sum += fmt.Sprintf("%+#x", mem.Disp)
	}
	return segment + "[" + strings.TrimPrefix(sum, "+") + "]"
}
