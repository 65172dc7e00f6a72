// build: gcc -O0
// check: cover --merge off -- @ --sym-stdin 5 => verdict=exhausted paths=1024
/* Fork speed: each byte of standard input (up to 16) takes one of four
 * branches, so N symbolic bytes give exactly 4^N paths. Build at -O0. */
#include <unistd.h>

int main(void) {
  unsigned char input[16];
  long size = read(0, input, sizeof input);
  int digits = 0, letters = 0, spaces = 0, others = 0;
  for (long i = 0; i < size; i++) {
    if ((unsigned char)(input[i] - '0') < 10)
      digits++;
    else if ((unsigned char)((input[i] | 0x20) - 'a') < 26)
      letters++;
    else if (input[i] == ' ')
      spaces++;
    else
      others++;
  }
  _exit((digits + 3 * letters + 9 * spaces + 27 * others) & 63);
}
