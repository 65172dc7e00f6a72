// Paths that never end do not starve the one that does.
// build: gcc -O1
// check: reach --to exit:5 --strategy dfs -- @ --sym-stdin 2 => verdict=reached stdin=ok
// check: reach --to exit:5 -- @ --sym-stdin 2 => verdict=reached stdin=ok
#include <unistd.h>

int main(void) {
  char in[2];
  if (read(0, in, 2) != 2)
    return 1;
  while (in[0] != 'o')
    continue;
  while (in[1] != 'k')
    if (write(1, "more and more\n", 14) < 0)
      return 2;
  return 5;
}
