// A loop that tests the same byte on each turn needs one fork, and not a merge on each turn.
// build: gcc -O0
// check: reach --merge on --to exit:3 -- @ --sym-stdin 1 => verdict=unreachable
#include <unistd.h>

static void churn(char mode, int turns, unsigned *sum) {
  for (int i = 0; i < turns; i++)
    if (mode == 'Z')
      *sum = *sum * 3 + 2;
    else
      *sum = *sum * 5 + 4;
}

int main(void) {
  char in = 0;
  unsigned sum = 0;
  read(0, &in, 1);
  churn('Z', 1, &sum);
  churn('a', 1, &sum);
  churn(in, 100000, &sum);
  return sum == 1 ? 3 : 0;
}
