// After figure 6 of Ma et al., "Directed symbolic execution": main knows that m is
// at least 30, which a search that starts in g has to do without.
// build: gcc -O0; gcc -O2
// check: reach --to failure -- @ --sym-stdin 8 => verdict=reached
#include <stdlib.h>
#include <unistd.h>

static volatile int calls;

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
    if (sum == 0 && m == 37)
      failure();
}

__attribute__((noinline)) void g(int m, int n) {
  for (volatile int i = 0; i < 1000; i++)
    if (m == i)
      f(m, n);
}

int main(void) {
  int in[2];
  if (read(0, in, sizeof in) != sizeof in)
    return 1;
  for (int i = 0; i < 100000; i++) // time for the backward search to get through f
    calls++;
  if (in[0] >= 30)
    g(in[0], in[1]);
  return 0;
}
