// musl copies a string forwards, so a copy to a little further on repeats its start. A summary would move it whole.
// build: musl-gcc -O1 -fno-builtin -static
// check: reach --to exit:1 -- @ --sym-stdin 1 => verdict=reached
#include <string.h>
#include <unistd.h>

int main(void) {
  char text[16] = "abcdef", in = 0;
  read(0, &in, 1);
  strncpy(text + (in == 'x' ? 1 : 8), text, 4);
  return text[2] == 'a';
}
