// What follows a NUL is neither copied nor searched.
// build: clang -O3 -fno-builtin; gcc -O1 -fno-builtin -static; clang -O2 -fno-builtin -static -s; musl-gcc -O0 -fno-builtin -static -s
// check: reach --to exit:1 -- @ --sym-stdin 8 => verdict=reached
// check: reach --to exit:2 -- @ --sym-stdin 8 => verdict=unreachable
#include <string.h>
#include <unistd.h>

int main(void) {
  char in[9] = {0}, copy[16] = {0};
  if (read(0, in, 8) != 8)
    return 0;
  strcpy(copy, in);
  char *found = strstr(copy, "key");
  if (!found)
    return 0;
  return memchr(in, 0, found - copy + 3) ? 2 : found == copy + 5;
}
