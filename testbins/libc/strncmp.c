// The sign of a comparison counts, not only whether it is zero, and bytes are unsigned.
// build: gcc -O0 -fno-builtin; clang -O2 -fno-builtin -static; gcc -O3 -fno-builtin -static -s; musl-gcc -O1 -fno-builtin -static -s
// check: reach --to exit:1 -- @ --sym-stdin ? => verdict=reached stdin=l
// check: reach --to exit:2 -- @ --sym-stdin ? => verdict=unreachable
// check: reach --to exit:3 -- @ --sym-stdin 12 => verdict=reached stdin=Open_SESAME!
#include <string.h>
#include <strings.h>
#include <unistd.h>

int main(void) {
  char in[13] = {0};
  if (read(0, in, 12) == 12)
    return strcasecmp(in, "oPEN_sesame!") == 0 && memcmp(in, "Open_SESAME", 11) == 0 ? 3 : 0;
  if (strncmp(in, "m", 1) >= 0)
    return 0;
  return (unsigned char)in[0] >= 'm' ? 2 : in[0] == 'l';
}
