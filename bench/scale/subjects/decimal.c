/* Each byte of standard input (up to 8) takes one of ten branches, so N
 * symbolic bytes give exactly 10^N paths. Build at -O0. */
#include <unistd.h>

int main(void) {
  unsigned char input[8];
  long size = read(0, input, sizeof input);
  int sum = 0;
  for (long i = 0; i < size; i++) {
    unsigned char c = input[i];
    if (c < 125) {
      if (c < 50) {
        if (c < 25) sum += 1; else sum += 2;
      } else if (c < 75) sum += 3;
      else if (c < 100) sum += 4;
      else sum += 5;
    } else if (c < 175) {
      if (c < 150) sum += 6; else sum += 7;
    } else if (c < 200) sum += 8;
    else if (c < 225) sum += 9;
    else sum += 10;
  }
  _exit(sum);
}
