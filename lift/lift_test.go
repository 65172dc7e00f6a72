package lift

import (
	"debug/elf"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/ir/irtest"
	"github.com/binexec/binexec/lift/x86"
)

const origin = 0x1000

func liftString(code string, opts Options) *Block { return Lift([]byte(code), origin, origin, opts) }

// machineExits are the instructions whose results the processor cannot be asked for twice.
var machineExits = []struct {
	code string
	want ir.ExitKind
}{
	{"\x0f\x05", ir.ExitSyscall},
	{"\x0f\xa2", ir.ExitCPUID},
	{"\x0f\x01\xd0", ir.ExitXGetBV},
	{"\x0f\x31", ir.ExitTimestamp},
	{"\x0f\x01\xf9", ir.ExitTimestamp},
}

func TestExitsToTheMachine(t *testing.T) {
	for _, c := range machineExits {
		block := liftString(c.code+"\x90", Options{})
		if block.Exit.Kind != c.want || block.End != origin+uint64(len(c.code)) {
			t.Errorf("% x: want exit %v after it, got\n%v", c.code, c.want, block)
		}
	}
}

// disabledFeatures are instructions that a processor may run, but the modelled one refuses.
var disabledFeatures = map[string]string{
	"\xf3\x0f\xae\xe8": "incssp", "\xf3\x0f\x01\x28": "rstorssp", "\xf3\x0f\x01\xea": "saveprevssp",
	"\x0f\x01\xee": "rdpkru", "\x0f\x01\xef": "wrpkru", "\x0f\x01\xc8": "monitor", "\x0f\x01\xc9": "mwait",
}

func TestDisabledFeaturesFault(t *testing.T) {
	for code, name := range disabledFeatures {
		if exit := liftString(code, Options{}).Exit; exit.Kind != ir.ExitFault || exit.Fault != ir.FaultOpcode {
			t.Errorf("%s: exit %+v, want #UD", name, exit)
		}
	}
}

func TestRandomNumbersRepeatAcrossRunsOnly(t *testing.T) {
	block := liftString("\x48\x0f\xc7\xf0\x48\x0f\xc7\xf9", Options{}) // rdrand rax; rdseed rcx
	var m irtest.Machine
	m.Run(block)
	// The published start of SplitMix64 from zero.
	if first, second := m.Regs[ir.RAX], m.Regs[ir.RCX]; first != 0xe220a8397b1dcdaf || second != 0x6e789e6aa1b965f4 {
		t.Errorf("the numbers are %#x and %#x", first, second)
	}
}

func TestWhatCannotBeLifted(t *testing.T) {
	for code, want := range map[string]ir.Exit{
		"":                 {Kind: ir.ExitFault, Fault: ir.FaultPage},
		"\x66":             {Kind: ir.ExitFault, Fault: ir.FaultPage},
		"\xb8\x01\x02":     {Kind: ir.ExitFault, Fault: ir.FaultPage},
		"\xc4\xe2":         {Kind: ir.ExitFault, Fault: ir.FaultPage},
		"\x06":             {Kind: ir.ExitFault, Fault: ir.FaultOpcode},
		"\xcd\x80":         {Kind: ir.ExitUnknown, Text: "int 0x80"},
		"\x8e\xd8":         {Kind: ir.ExitUnknown, Text: "mov ds, ax"},
		"\x0f\x38\xff\xc0": {Kind: ir.ExitUnknown, Text: "bytes 0f 38 ff c0"},
	} {
		if got := liftString(code, Options{}).Exit; got != want {
			t.Errorf("% x: exit %+v, want %+v", code, got, want)
		}
		if block := liftString("\x90"+code, Options{}); block.Exit.Kind != ir.ExitJump || block.End != origin+1 {
			t.Errorf("% x does not end the block before it:\n%v", code, block)
		}
	}
	for _, addr := range []uint64{0, origin - 1, origin + 1, ^uint64(0)} {
		if exit := Lift([]byte{0x90}, origin, addr, Options{}).Exit; exit.Kind != ir.ExitFault || exit.Fault != ir.FaultPage {
			t.Errorf("outside the code, at %#x: exit %+v", addr, exit)
		}
	}
}

func TestWhereBlocksEnd(t *testing.T) {
	for name, c := range map[string]struct {
		code string
		opts Options
		want int
	}{
		"at the limit":    {strings.Repeat("\x90", 100), Options{}, maxInsts},
		"where asked":     {strings.Repeat("\x90", 9), Options{StopBefore: func(addr uint64) bool { return addr%4 == 0 }}, 4},
		"before a repeat": {"\x90\xf3\xa4\x90", Options{}, 1},
		"after a repeat":  {"\xf3\xa4\x90", Options{}, 1},
	} {
		if got := len(liftString(c.code, c.opts).Insts); got != c.want {
			t.Errorf("%s: %d instructions, want %d", name, got, c.want)
		}
	}
	if block := liftString(strings.Repeat("\x0f\xae\x00\x48\x01\xd8", 24), Options{}); len(block.Stmts) > 2*maxStmts {
		t.Errorf("a run of fxsave has %d statements", len(block.Stmts))
	}
}

// body returns the statements of a block on one line, without the reads of registers.
func body(block *Block) string {
	lines := strings.Split(block.Listing(func(uint64) string { return "" }), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool {
		fields := strings.Fields(line)
		return len(fields) == 0 || len(fields) == 3 && strings.HasSuffix(fields[0], ":64") && fields[0][0] == 't' && fields[2][0] != '['
	})
	return strings.Join(strings.Fields(strings.Join(lines, ";")), " ")
}

func TestIdiomsAreTight(t *testing.T) {
	const killFlags = "\x31\xc0" // xor eax, eax
	for _, c := range []struct{ name, code, want string }{
		{"cmp; jb", "\x48\x39\xf7\x72\x00" + killFlags,
			"t2:1 = ult t0, t1; branch 0x1005 if t2, else 0x1005"},
		{"cmp; jle", "\x48\x39\xf7\x7e\x00" + killFlags,
			"t2:1 = slt t1, t0; t3:1 = not t2; branch 0x1005 if t3, else 0x1005"},
		{"test; je", "\x48\x85\xff\x74\x00" + killFlags,
			"t2:1 = eq t0, 0x0; branch 0x1005 if t2, else 0x1005"},
		{"dec; jg", "\x48\xff\xcf\x7f\x00" + killFlags,
			"t3:64 = add t0, 0xffffffffffffffff; rdi = t3; t5:1 = slt 0x1, t0; branch 0x1005 if t5, else 0x1005"},
		{"cmp; jmp to ret", "\x48\x39\xf7\xeb\x00\xc3",
			"flags.op = 0x340; flags.a = t0; flags.b = t1; jump 0x1005"},
		{"indexed load", "\x48\x8b\x44\xf7\x10",
			"t3:64 = shl t1, 0x3; t4:64 = add t0, t3; t6:64 = add t4, 0x10; t7:64 = [t6]; rax = t7; jump 0x1005"},
		{"byte write", "\x88\xc8",
			"t1:8 = extract t0, 0; t3:56 = extract t2, 8; t4:64 = concat t3, t1; rax = t4; jump 0x1002"},
		{"xor edx, edx; div", "\x31\xd2\x48\xf7\xf1\xeb\x00" + killFlags,
			"rdx = 0x0; t4:64 = udiv t2, t3; t5:64 = urem t2, t3; t6:1 = eq t3, 0x0; trap #DE if t6; rax = t4; rdx = t5; jump 0x1007"},
		{"pxor; pcmpeqb", "\x66\x0f\xef\xc0\x66\x0f\x74\xc0",
			"xmm0.0 = 0xffffffffffffffff; xmm0.1 = 0xffffffffffffffff; jump 0x1008"},
		{"push; push", "\x50\x51",
			"t3:64 = add t1, 0xfffffffffffffff8; [t3]:64 = t0; rsp = t3; t8:64 = add t1, 0xfffffffffffffff0; [t8]:64 = t6; rsp = t8; jump 0x1002"},
	} {
		if got := body(liftString(c.code, Options{})); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestFlagsAcrossBlocks(t *testing.T) {
	flagOpAfter := func(block *Block) (op uint64, put bool) {
		for _, s := range block.Stmts {
			if s.Kind == ir.Put && s.Reg == ir.FlagOp {
				op, put = block.Stmts[s.Args[0]].Literal, true
			}
		}
		return op, put
	}
	const compareThenClobber = "\x48\x39\xf7\xeb\x00\x31\xc0"
	if _, put := flagOpAfter(liftString(compareThenClobber, Options{})); put {
		t.Error("dead flags are kept")
	}
	op, put := flagOpAfter(liftString(compareThenClobber, Options{KeepFlags: true}))
	if !put {
		t.Fatal("KeepFlags drops the flags")
	}
	reader := liftString("\x72\x00", Options{FlagOp: op})
	if got, want := body(reader), "t2:1 = ult t0, t1; branch 0x1002 if t2, else 0x1002"; got != want || !reader.ReadsFlags || reader.FlagOp != op {
		t.Errorf("jb after cmp is %q, want %q; ReadsFlags %v, FlagOp %#x", got, want, reader.ReadsFlags, reader.FlagOp)
	}
	if liftString("\xff\xc0\x75\x00\x31\xc0", Options{FlagOp: op}).ReadsFlags {
		t.Error("inc reads the carry flag although it is dead")
	}
}

// libcBlocks returns libc's code and the start of every block in a sweep of it.
func libcBlocks(t testing.TB) (text segment, starts []uint64) {
	file, err := elf.Open("/lib/x86_64-linux-gnu/libc.so.6")
	if err != nil {
		t.Skip("glibc is missing")
	}
	defer file.Close()
	text = textOf(t, file)
	for addr := text.base; len(text.from(addr)) > 0; addr = Lift(text.code, text.base, addr, Options{}).End {
		starts = append(starts, addr)
	}
	return text, starts
}

func randomFlagOp(rng *rand.Rand) uint64 {
	return pick(rng, rng.Uint64(), rng.Uint64N(uint64(flagsSeparate)+2)<<8|8<<rng.IntN(4))
}

func TestBlocksOfLibcAreValid(t *testing.T) {
	text, starts := libcBlocks(t)
	rng := rand.New(rand.NewPCG(5, 6))
	for _, addr := range starts {
		block := Lift(text.code, text.base, addr, Options{FlagOp: randomFlagOp(rng)})
		if err := block.Validate(); err != nil {
			t.Fatalf("%v\n%v", err, block)
		}
	}
}

func TestRandomBytesGiveValidBlocks(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for range 300_000 {
		var code []byte
		for range rng.IntN(4) {
			code = append(code, pick[byte](rng, 0x66, 0x67, 0xf2, 0xf3, 0x64, 0x48, 0x45, 0x4f, 0xf0))
		}
		code = append(code, pick(rng, "", "", "\x0f", "\x0f", "\x0f\x38", "\x0f\x3a", "\xc5", "\xc4\xe2", "\x62\xf1")...)
		for range rng.IntN(x86.MaxLen) {
			code = append(code, byte(rng.Uint32()))
		}
		block := Lift(code, origin, origin, Options{FlagOp: randomFlagOp(rng)})
		if err := block.Validate(); err != nil {
			t.Fatalf("% x: %v", code, err)
		}
		if text, size := Disassemble(code, origin); text == "" || size < 1 || size > max(len(code), 1) {
			t.Fatalf("% x: disassembled as %q, of %d bytes", code, text, size)
		}
	}
}

func BenchmarkLiftBlock(b *testing.B) {
	text, starts := libcBlocks(b)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		Lift(text.code, text.base, starts[i*7919%len(starts)], Options{})
	}
}
