// A program that declares its need for x86-64-v3 sees such a processor. The loader
// then checks the level, binds lazily with xsavec, and picks AVX2 and FMA routines.
// build: gcc -O2 -fno-builtin -Wl,-z,x86-64-v3,-z,lazy
// check: reach --to exit:3 -- @ --sym-stdin 1 => verdict=reached stdin=v
#include <math.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  char letter;
  if (read(0, &letter, 1) != 1 || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    return 1;
  return pow(2, 10) == 1024 && strcspn("x86-64-v3", "vw") == 7 && letter == 'v' ? 3 : 0;
}
