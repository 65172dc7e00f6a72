// Loops that compilers turn into AVX2, over 32 symbolic bytes. With the linker's
// note the processor reports that level, and glibc picks its AVX2 routines too.
// build: gcc -O3 -march=x86-64-v3; clang -O3 -march=x86-64-v3; gcc -O3 -march=x86-64-v3 -static -Wl,-z,x86-64-v3
// check: reach --to exit:7 -- @ --sym-stdin 32 => verdict=reached stdin=thirty_two_lanes_move_in_step_OK
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { SIZE = 32 };

__attribute__((noinline)) static void encode(uint32_t *restrict out, const uint8_t *restrict in) {
  uint8_t turned[SIZE];
  for (int i = 0; i < SIZE; i++)
    turned[i] = in[SIZE - 1 - i];
  for (int i = 0; i < SIZE; i++)
    turned[i] = (turned[i] >= 'a' && turned[i] <= 'z' ? turned[i] - 32 : turned[i] >= 'A' && turned[i] <= 'Z' ? turned[i] + 32 : turned[i]) ^ i;
  for (int i = 0; i < SIZE; i++)
    out[i] = (turned[i] * 40503u + i) << (i & 7);
}

int main(void) {
  static const char *volatile secret = "thirty_two_lanes_move_in_step_OK";
  uint8_t in[SIZE];
  uint32_t got[SIZE], wanted[SIZE], difference = 0;
  if (read(0, in, SIZE) != SIZE)
    return 1;
  encode(got, in);
  encode(wanted, (const uint8_t *)secret);
  for (int i = 0; i < SIZE; i++)
    difference |= got[i] ^ wanted[i];
  return difference == 0 && memchr(in, '!', SIZE) == NULL ? 7 : 0;
}
