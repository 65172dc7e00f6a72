// build: gcc -O0
// check: cover --merge off -- @ --sym-stdin 12 => verdict=exhausted paths=512
/* Solver speed: reads 12 bytes of standard input as three records whose
 * branches tie several bytes together. Build at -O0. */
#include <stdint.h>
#include <unistd.h>

int main(void) {
  unsigned char input[12];
  if (read(0, input, sizeof input) != sizeof input)
    _exit(99);
  uint32_t sum = 0;
  int score = 0;
  for (int at = 0; at < 12; at += 4) {
    uint32_t key = input[at] | input[at + 1] << 8;
    uint32_t value = input[at + 2] | input[at + 3] << 8;
    sum = sum * 31 + key + value;
    if (key < value)
      score += 1;
    if (key + value > 70000)
      score += 2;
    if ((sum & 0xff) == 0x5a)
      score += 4;
  }
  _exit(score);
}
