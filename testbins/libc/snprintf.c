// snprintf cuts its text to the buffer, ends it, and returns the length of the whole.
// build: gcc -O1 -w -fno-builtin; clang -O0 -w -fno-builtin -static -s; musl-gcc -O2 -w -fno-builtin
// check: reach --to exit:1 -- @ --sym-stdin ?????fghijkl => verdict=reached stdin=abcdefghijkl
// check: reach --to exit:2 -- @ --sym-stdin ?????fghijkl => verdict=unreachable
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  char in[13] = {0};
  struct { char text[6], guard[8]; } out = {"-----", "guarded"};
  if (read(0, in, 12) != 12 || strlen(in) != 12)
    return 0;
  if (snprintf(out.text, sizeof out.text, "%s", in) != 12 || out.text[5] != 0 || strcmp(out.guard, "guarded") != 0)
    return 2;
  return strcmp(out.text, "abcde") == 0;
}
