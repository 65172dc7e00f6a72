// build: gcc -O2
// check: reach --to exit:1 -- @ --sym-stdin unbounded => verdict=reached stdin=
// check: reach --to exit:2 -- @ --sym-stdin unbounded => verdict=reached stdin=open
// check: reach --to exit:3 -- @ --sym-stdin unbounded => verdict=reached
// check: reach --to exit:3 -- @ --sym-stdin unbounded:20 => verdict=unknown 'gap=limit of 20 bytes'
#include <stdio.h>
#include <string.h>

int main(void) {
  char text[400];
  size_t size = fread(text, 1, sizeof text, stdin);
  if (size == 0)
    return 1;
  if (size == 4 && memcmp(text, "open", 4) == 0)
    return 2;
  return size == 333 ? 3 : 0;
}
