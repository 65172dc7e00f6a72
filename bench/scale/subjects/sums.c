/* Each pair of bytes of standard input (up to 32) feeds a running sum that
 * two branches test, so that a branch depends on all the bytes before it and
 * the solver takes most of the time. Build at -O0. */
#include <stdint.h>
#include <unistd.h>

int main(void) {
  unsigned char input[32];
  long size = read(0, input, sizeof input);
  uint16_t sum = 0;
  int score = 0;
  for (long at = 0; at + 1 < size; at += 2) {
    sum = sum * 31 + (input[at] | input[at + 1] << 8);
    if (sum < 30000)
      score += 1;
    else if ((sum & 0xff) == 0x5a)
      score += 2;
  }
  _exit(score);
}
