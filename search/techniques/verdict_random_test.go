package techniques

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A source is C that leaves in v something that a real machine may answer otherwise than the model.
type source struct {
	name, code string
	// isRefusal says that the model does not explore the other answers, so that even asking is a gap.
	isRefusal bool
}

func sources() []source {
	return []source{
		{name: "time", code: `v = time(0);`},
		{name: "nanoseconds", code: `struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); v = t.tv_nsec;`},
		{name: "microseconds", code: `struct timeval t; gettimeofday(&t, 0); v = t.tv_usec;`},
		{name: "clock", code: `v = clock();`},
		{name: "rusage", code: `struct rusage u; getrusage(RUSAGE_SELF, &u); v = u.ru_maxrss;`},
		{name: "change time", code: `struct stat s; fstat(memfd_create("f", 0), &s); v = s.st_ctim.tv_nsec;`},
		{name: "inode", code: `struct stat s; fstat(memfd_create("f", 0), &s); v = s.st_ino;`},
		{name: "getrandom", code: `getrandom(&v, 4, 0);`},
		{name: "getrandom like malloc", code: `static unsigned long key; free(malloc(1)); getrandom(&key, 8, GRND_NONBLOCK); v = key;`},
		{name: "urandom", code: `read(open("/dev/urandom", O_RDONLY), &v, 2);`},
		{name: "srand", code: `srand(time(0)); v = rand();`},
		{name: "AT_RANDOM", code: `v = ((unsigned char *)getauxval(AT_RANDOM))[9];`},
		{name: "rdrand", code: `if (has(1, 2, 30)) __asm__ volatile("rdrand %0" : "=r"(v) : : "cc");`},
		{name: "getpid", code: `v = getpid();`},
		{name: "getppid", code: `v = getppid();`},
		{name: "child", code: `if (!(v = fork())) _exit(0); waitpid(v, 0, 0);`},
		{name: "rdtsc", code: `v = __rdtsc() >> 8;`},
		{name: "cpuid", code: `v = has(7, 1, 5) + 2 * has(7, 1, 16) + 4 * has(7, 1, 29);`},
		{name: "processors", code: `v = sysconf(_SC_NPROCESSORS_ONLN);`, isRefusal: true}, // in a stripped static program
		{name: "affinity", code: `cpu_set_t set; sched_getaffinity(0, sizeof set, &set); v = set.__bits[0];`},
		{name: "getcpu", code: `unsigned n; syscall(SYS_getcpu, &n, 0, 0); v = n;`},
		{name: "memory", code: `struct sysinfo i; sysinfo(&i); v = i.freeram >> 12;`},
		{name: "statfs", code: `struct statfs s; statfs("/usr", &s); v = s.f_bfree;`},
		{name: "getrlimit", code: `struct rlimit l; getrlimit(RLIMIT_AS, &l); v = l.rlim_cur;`},
		{name: "big mapping", code: `v = mmap(0, 8UL << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;`, isRefusal: true},
		{name: "big file", code: `signal(SIGXFSZ, SIG_IGN); v = !ftruncate(memfd_create("f", 0), 1L << 30);`, isRefusal: true},
		{name: "hidden directory", code: `v = !access("/var", F_OK);`, isRefusal: true},
		{name: "race", code: `pthread_t a, b; pthread_create(&a, 0, store, (void *)2); pthread_create(&b, 0, store, (void *)1);
			pthread_join(a, 0); pthread_join(b, 0); v = kept;`, isRefusal: true},
		{name: "threads in turn", code: `pthread_t a; pthread_create(&a, 0, store, (void *)3); pthread_join(a, 0); v = kept;`},
		{name: "unfinished child", code: `int child = fork(); if (!child) _exit(0); usleep(2000); v = waitpid(child, 0, WNOHANG) > 0;`, isRefusal: true},
		{name: "exception flags", code: `feclearexcept(FE_ALL_EXCEPT); volatile double zero = 0, d = 1 / zero; v = fetestexcept(FE_DIVBYZERO) >> 2;`},
		{name: "flush to zero", code: `_mm_setcsr(_mm_getcsr() | 0x8040); volatile float a = 1e-30f, b = 1e-10f; v = a * b == 0;`},
		{name: "lock", code: `int a = open("l", O_CREAT, 0600), b = open("l", 0); flock(a, LOCK_EX); v = flock(b, LOCK_EX | LOCK_NB) != 0;`},
		{name: "uptime", code: `char b[32] = ""; read(open("/proc/uptime", O_RDONLY), b, 31); v = atoi(b);`, isRefusal: true},
	}
}

const sourcePrelude = `#define _GNU_SOURCE
#include <cpuid.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>
static volatile unsigned long kept;
static int has(int leaf, int reg, int bit) { unsigned r[4]; __cpuid_count(leaf, 0, r[0], r[1], r[2], r[3]); return r[reg] >> bit & 1; }
static void *store(void *value) { for (volatile int i = 0; i < 20000; i++) {} kept = (unsigned long)value; return 0; }
static void exit40(void) { _exit(40); }
static void exit41(void) { _exit(41); }
static void (*volatile exits[])(void) = {exit40, exit41};
static const volatile char statuses[] = {40, 41};
`

// dependentFunction returns a function that takes the source's value some way to a choice between the statuses 40
// and 41, on the input x. Unless it is told to decide, it only has the value, and cannot exit with either.
func dependentFunction(index int, s source, random *rand.Rand) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	flow := pick("", "kept = v; v = kept;", "char c[16]; memcpy(c + 3, &v, kept % 1 + 8); memcpy(&v, c + 3, 8);",
		"int p[2]; pipe(p); write(p[1], &v, 8); read(p[0], &v, 8);", "v = v * 5 + 3; v = (v - 3) / 5;")
	bit := pick("v & 1", "v % 3 == 1", "v > 1", "v != 0", "(v ^ v >> 1) & 1")
	use := pick("if (bit) exit41(); exit40();", "_exit(statuses[bit]);", "exits[bit]();", "_exit(40 + bit);")
	return fmt.Sprintf(`static void f%d(unsigned char in, int decides) {
  unsigned long v = 0;
  { %s }
  { %s }
  int bit = (%s) != 0;
  if (decides ? in == 'x' : in > 200 && in * in < 40000) { %s }
  kept = v;
}
`, index, s.code, flow, bit, use)
}

func dependentProgram(seed uint64) string {
	random, text, table := rand.New(rand.NewPCG(seed, 0)), sourcePrelude, ""
	for i, s := range sources() {
		text, table = text+dependentFunction(i, s, random), table+fmt.Sprintf("f%d,", i)
	}
	return text + `static void (*functions[])(unsigned char, int) = {` + table + `};
int main(int argc, char **argv) {
  unsigned char in = 0;
  read(0, &in, 1);
  functions[atoi(argv[1])](in, argc > 2);
  return 0;
}`
}

// nativeStatuses runs the test's own input outside the sandbox, which shares the model's process IDs, limits and directories.
func nativeStatuses(t *testing.T, program string, args ...string) map[int]bool {
	statuses := map[int]bool{}
	for range 6 {
		command := exec.Command(program, args...)
		command.Stdin, command.Dir = strings.NewReader("x"), t.TempDir()
		exit, ok := errors.AsType[*exec.ExitError](command.Run())
		if !ok || exit.ExitCode()&^1 != 40 {
			t.Fatalf("natively: %v", exit)
		}
		statuses[exit.ExitCode()] = true
	}
	return statuses
}

func TestNoVerdictIsRefutedByARealMachine(t *testing.T) {
	builds := [][]string{{"-O0"}, {"-O2", "-s", "-fstack-protector-all"}, {"-O1", "-static", "-s"}}
	first, count, _ := seedRange(t, len(builds))
	for seed := first; seed < first+uint64(count); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			program := testbuild.C(t, dependentProgram(seed), append([]string{"-w", "-lm", "-lpthread"}, builds[seed%uint64(len(builds))]...)...)
			loaded := load(t, program, "0", "--sym-stdin", "1")
			verdict := func(status int, words ...string) *engine.Result {
				shape, err := syminput.Parse(program, append(words, "--sym-stdin", "1"), syminput.Options{Env: world.DefaultEnv()})
				if err != nil {
					t.Fatal(err)
				}
				return run(t, loaded.WithShape(shape), engine.Options{Targets: []string{fmt.Sprint("exit:", status)}, Jobs: 1, Prune: PruneAuto})
			}
			for i, s := range sources() {
				for status := range nativeStatuses(t, program, fmt.Sprint(i), "decide") {
					if verdict(status, fmt.Sprint(i), "decide").Summary.Verdict == engine.Unreachable {
						t.Errorf("%s: exit:%d is called unreachable, and happens", s.name, status)
					}
				}
				if s.isRefusal {
					continue
				}
				if r := verdict(40, fmt.Sprint(i)); r.Summary.Verdict != engine.Unreachable {
					t.Errorf("%s: nothing depends on it, but the verdict is %s: %v", s.name, r.Summary.Verdict, r.Summary.Gaps)
				}
			}
		})
	}
}
