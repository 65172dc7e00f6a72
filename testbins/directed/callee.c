// After figure 4 of Ma et al., "Directed symbolic execution": the nearest way to
// the target is into a call that cannot reach it and never returns.
// build: gcc -O0; gcc -O2
// check: reach --to failure -- @ --sym-stdin 8 => verdict=reached
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) void failure(void) { abort(); }

__attribute__((noinline)) void f(int m, int n) {
  volatile int sum = 0;
  for (int i = 0; i < 6; i++) {
    int a = n % 2;
    if (a)
      sum += a + 1;
    n /= 2;
  }
  for (;;)
    if (sum == 0 && m == 7)
      failure();
}

int main(void) {
  int in[2];
  if (read(0, in, sizeof in) != sizeof in)
    return 1;
  for (volatile int i = 0; i < 1000; i++)
    if (in[0] == i)
      f(in[0], in[1]);
  return 0;
}
