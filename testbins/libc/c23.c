// Since glibc 2.38, strtol and its kin bind to __isoc23_ names, which also read 0b. It has strlcpy too.
// build: gcc -O0 +new-glibc; gcc -O2 -D_FORTIFY_SOURCE=3 -s +new-glibc; gcc -O2 -static +new-glibc
// check: reach --to exit:42 -- @ --sym-arg 6 --sym-arg 6 => verdict=reached
// check: reach --to exit:43 -- @ --sym-arg 5 => verdict=reached
// check: reach --to exit:44 -- @ --sym-arg 5 => verdict=reached error=heap-overflow
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

static int copy(const char *text) {
  char *volatile block = malloc(4);
  strlcpy(block, text, 6);
  return strlen(text) == 4 && text[0] == '!' ? 44 : 0;
}

int main(int argc, char **argv) {
  char *end;
  if (argc == 2 && argv[1][0] == '!') return copy(argv[1]);
  if (argc == 2) return strtoul(argv[1], &end, 0) == 5 && end - argv[1] == 5 && argv[1][1] == 'b' ? 43 : 0;
  long a = strtol(argv[1], &end, 10);
  if (*end) return 3;
  long b = strtol(argv[2], &end, 10);
  if (*end) return 3;
  return a == 73519 && b == a + 1234 ? 42 : 0;
}
