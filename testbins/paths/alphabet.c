// Each letter is sought in an alphabet by a loop, which merging turns into a table on that byte.
// build: gcc -O0; gcc -O2 -s
// check: reach --to exit:3 -- @ --sym-stdin 12 => verdict=reached stdin=m3rg3d5tate5
#include <unistd.h>

static const char alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";

int main(void) {
  char text[12];
  unsigned long number = 0;
  if (read(0, text, sizeof text) != sizeof text)
    return 1;
  for (int i = 0; i < 12; i++) {
    int digit = 0;
    while (alphabet[digit] != text[i])
      if (++digit == 32)
        return 2;
    number = number << 5 | digit;
  }
  return number == 0xa0f101b4ba569c5 ? 3 : 0;
}
