// The count is concrete on each path; only the loop's exit ties it to the input.
// build: gcc -O0 -fno-builtin; clang -O1 -fno-builtin; gcc -O3 -fno-builtin -static -s; clang -O2 -fno-builtin -static
// check: reach --to exit:1 -- @ --sym-stdin 1 => verdict=reached
#include <unistd.h>

int main(void) {
  unsigned char limit;
  volatile int count = 0;
  if (read(0, &limit, 1) != 1)
    return 0;
  while (count < limit)
    count++;
  return count == 16;
}
