// Input stays symbolic on its way through splice and tee.
// build: gcc -O1
// check: reach --to win -- @ --sym-stdin 1 => verdict=reached stdin=x
// check: reach --to exit:1 -- @ --sym-stdin 1 => verdict=unreachable
#define _GNU_SOURCE
#include <fcntl.h>
#include <unistd.h>

__attribute__((noinline)) void win(void) { _exit(42); }

int main(void) {
  int first[2], second[2];
  char in = 0;
  if (pipe(first) || pipe(second) || splice(0, NULL, first[1], NULL, 1, 0) != 1 || tee(first[0], second[1], 1, 0) != 1)
    return 1;
  if (read(second[0], &in, 1) == 1 && in == 'x')
    win();
  return 0;
}
