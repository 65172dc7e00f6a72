// build: gcc -O2
// check: reach --to exit:1 -- @ --sym-stdout => verdict=reached stdout=before
// check: reach --to exit:2 -- @ --sym-stdout => verdict=reached stdout=BEfore
// check: reach --to exit:0 -- @ --sym-stdout => verdict=reached stdout=before
// check: reach --input none --to exit:1 -- @ => verdict=unreachable
#include <unistd.h>

int main(void) {
  write(1, "before\n", 7);
  if (isatty(1))
    return 1;
  return lseek(1, 0, SEEK_SET) == 0 ? write(1, "BE", 2) : 0;
}
