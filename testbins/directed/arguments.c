// After figure 2 of Ma et al., "Directed symbolic execution": one short path among
// many leads to the target, and none does once the arguments are read.
// build: gcc -O0; gcc -O2
// check: reach --to overflow -- @ --sym-args 0 10 1 --sym-stdin 256 => verdict=reached
#include <stdio.h>
#include <stdlib.h>

static volatile int calls;

__attribute__((noinline)) void overflow(void) { abort(); }

__attribute__((noinline)) static void other(void) {
  for (int i = 0; i < 100; i++)
    calls++;
}

int main(int argc, char **argv) {
  volatile int marks[4];
  int count = 0;
  for (int i = 1; i < argc; i++) {
    if (*argv[i] == 'b') {
      if (count >= 4)
        overflow();
      marks[count++] = 1;
    } else {
      other();
    }
  }
  for (int c; (c = getchar()) != EOF;)
    if (c & 1)
      other();
  return 0;
}
