// The kernel reads a path only as far as its NUL.
// build: gcc -O0
// check: reach --to crash -- @ --sym-arg 3 => verdict=unreachable
// check: reach --to crash -- @ --sym-arg 4 => verdict=reached error=heap-overflow
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  access(strdup(argv[1]), F_OK);
  return access(strncpy(calloc(4, 1), argv[1], 4), F_OK);
}
