// A count over 80 bytes has 2^80 paths, and one state once they are merged. The proof needs all of them.
// build: gcc -O0; clang -O1
// check: reach --to exit:3 -- @ --sym-stdin 80 => verdict=reached
// check: reach --to exit:4 -- @ --sym-stdin 80 => verdict=unreachable
// check: cover --prune off -- @ --sym-stdin 4 => paths=81 merged=0
// check: cover --keep all -- @ --sym-stdin 4 => paths=81 merged=0
// check: cover --merge off -- @ --sym-stdin 4 => merged=0
#include <unistd.h>

static volatile int opened, closed;

int main(void) {
  char text[80];
  int size = read(0, text, sizeof text);
  for (int i = 0; i < size; i++)
    if (text[i] == '(')
      opened++;
    else if (text[i] == ')')
      closed++;
  if (opened == 41 && closed == 30)
    return 3;
  return opened > 80 ? 4 : 0;
}
