// Code behind random bytes or the cycle counter is reached, in some native runs.
// build: gcc -O0; gcc -O2 -s -static
// check: reach --to exit:42 -- @ --sym-stdin ? => verdict=reached
// check: reach --to exit:43 -- @ --sym-stdin ? => verdict=reached
// check: reach --to exit:44 -- @ --sym-stdin ? => verdict=reached stdin=a
// check: reach --to exit:45 -- @ --sym-stdin ? => verdict=reached stdin=t
// check: reach --native off --to exit:45 -- @ --sym-stdin ? => verdict=unknown 'gap=depends on the cycle counter'
// check: cover --native off -- @ --sym-stdin ? => verdict=unknown dead_code=<nil>
// check: reach --to exit:46 -- @ --sym-stdin ? => verdict=unreachable
#include <sys/auxv.h>
#include <sys/random.h>
#include <unistd.h>
#include <x86intrin.h>

int main(void) {
  unsigned char in = 0, drawn = 0;
  if (read(0, &in, 1) != 1)
    return 1;
  if (in == 'g' && getrandom(&drawn, 1, 0) == 1)
    return drawn & 1 ? 42 : 43;
  if (in == 'a' && ((unsigned char *)getauxval(AT_RANDOM))[9] < 128)
    return 44;
  if (in == 't' && __rdtsc() > 1000000000)
    _exit(45);
  return 0;
}
