package corpus

import (
	"fmt"
	"hash/fnv"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const awkwardToken = "\"\\x41\x00\n\r\xff# =@1\\\" "

// hashedTarget aborts if its input holds the token. It knows only a hash of it, which a fuzzer cannot undo.
const hashedTarget = `
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	for (size_t at = 0; at + LENGTH <= size; at++) {
		uint64_t hash = 0xcbf29ce484222325;
		for (int i = 0; i < LENGTH; i++) hash = (hash ^ data[at + i]) * 0x100000001b3;
		if (hash == HASH) abort();
	}
	return 0;
}
#ifdef __AFL_COMPILER
int main(void) {
	static uint8_t data[256];
	return LLVMFuzzerTestOneInput(data, read(0, data, sizeof data));
}
#endif
`

func buildHashedTarget(t *testing.T, compiler string, flags ...string) string {
	t.Helper()
	dir, hash := t.TempDir(), fnv.New64a()
	hash.Write([]byte(awkwardToken))
	plant(t, dir, map[string]string{"target.c": hashedTarget})
	flags = append(flags, fmt.Sprint("-DLENGTH=", len(awkwardToken)), fmt.Sprintf("-DHASH=%#x", hash.Sum64()), "-o", "target", "target.c")
	command := exec.Command(testbuild.Need(t, compiler), flags...)
	command.Dir = dir
	out, err := command.CombinedOutput()
	if strings.Contains(string(out), "cannot find") && strings.Contains(string(out), "libclang_rt") {
		t.Skip("libFuzzer is not installed")
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "target")
}

// fuzz runs a fuzzer in the sandbox, among the target, a corpus and a dictionary of 4 tokens. It returns what was printed,
// and the names of the files left.
func fuzz(t *testing.T, target string, argv ...string) (output string) {
	t.Helper()
	dictionary, _ := Dictionary([][]byte{[]byte(awkwardToken), []byte(strings.Repeat("\xfe", 500)), {'"'}, []byte("  ")})
	binary, err := os.ReadFile(target)
	must(t, err)
	files, err := world.Tree([]world.File{
		{Path: "target", Mode: syscall.S_IFREG | 0o755, Data: binary},
		{Path: DictionaryName, Mode: syscall.S_IFREG | 0o644, Data: dictionary},
		{Path: "corpus/seed", Mode: syscall.S_IFREG | 0o644, Data: []byte("a seed that is longer than the token")},
	})
	must(t, err)
	box := sandboxtest.Of(t, argv[0], world.ViewOptions{})
	env := append(world.DefaultEnv(), "AFL_NO_UI=1", "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
		"AFL_BENCH_UNTIL_CRASH=1", "AFL_DISABLE_TRIM=1")
	result, err := box.Run(t.Context(), world.Input{Argv: argv, Env: env, Files: files, Streams: world.DefaultStreams()}, sandbox.Options{Timeout: time.Minute})
	must(t, err)
	output = string(result.Stdout) + string(result.Stderr)
	for _, f := range result.Files {
		output += f.Path + "\n"
	}
	return output
}

func expectOutput(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Fatalf("no %q in\n%s", part, output)
		}
	}
}

func TestLibFuzzerReadsTheDictionary(t *testing.T) {
	target := buildHashedTarget(t, "clang", "-fsanitize=fuzzer")
	output := fuzz(t, target, target, "-seed=1", "-runs=100000", "-symbolize=0", "-dict="+DictionaryName, "corpus")
	expectOutput(t, output, "Dictionary: 4 entries", "deadly signal")
}

func TestAFLReadsTheDictionary(t *testing.T) {
	target := buildHashedTarget(t, "afl-clang-fast")
	output := fuzz(t, target, testbuild.Need(t, "afl-fuzz"), "-s1", "-E20000", "-t5000", "-x", DictionaryName, "-i", "corpus", "-o", "out", "--", "./target")
	expectOutput(t, output, "Loaded 4 extra tokens, size range 1 B to 64 B", "sig:06")
}
