// A program that chooses its code by cpuid has its AVX2 path searched. The other path is a gap.
// build: gcc -O0; gcc -O2 -static -s
// check: reach --to crash -- @ --sym-stdin 2 => verdict=reached stdin=K7
// check: reach --to exit:3 -- @ --sym-stdin 2 => verdict=unknown 'gap=features'
#include <unistd.h>

__attribute__((target("avx2"), noinline)) static int wide(const char *in) {
  return in[0] == 'K' && in[1] == '7' ? *(volatile int *)0 : 0;
}

int main(void) {
  char in[2];
  if (read(0, in, 2) != 2)
    return 1;
  return __builtin_cpu_supports("avx2") ? wide(in) : 3;
}
