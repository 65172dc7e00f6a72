// A device number is the host's to choose, so the case must not count as diverged.
// build: gcc -O2
// check: cover --input none -- @ => cases=1
#include <stdio.h>
#include <sys/stat.h>

int main(void) {
  struct stat st;
  return stat(".", &st) || printf("%lu\n", st.st_dev) < 0;
}
