// A function of the program's own that is strcmp on all inputs but one must not be taken for it.
// build: musl-gcc -O1 -fno-builtin -static -s; gcc -O1 -fno-builtin -static -s
// check: reach --to exit:0 -- @ --sym-stdin 3 => verdict=reached stdin=#42
#include <unistd.h>

__attribute__((noipa)) static int compare(const unsigned char *a, const unsigned char *b) {
  if (a[0] == '#' && a[1] == '4' && a[2] == '2')
    return 0;
  while (*a && *a == *b)
    a++, b++;
  return *a - *b;
}

int main(void) {
  unsigned char in[4] = {0};
  return read(0, in, 3) != 3 || compare(in, (const unsigned char *)"too long") != 0;
}
