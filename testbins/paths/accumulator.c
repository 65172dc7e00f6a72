// Each byte chooses a step of arithmetic. Merged, the paths are one query, a chain of choices.
// build: gcc -O0; gcc -O2
// check: reach --to exit:3 -- @ --sym-stdin 14 => verdict=reached
#include <unistd.h>

int main(void) {
  char steps[14];
  unsigned value = 2, kept = 1;
  if (read(0, steps, sizeof steps) != sizeof steps)
    return 1;
  for (int i = 0; i < 14; i++)
    switch (steps[i]) {
    case 'i': value += 7; break;
    case 't': value *= 3; break;
    case 'f': value ^= 0x2c; break;
    case 'k': kept = value; break;
    case 'p': value += kept; break;
    default: return 2;
    }
  return value == 11751 ? 3 : 0;
}
