// Fourteen equations on as many bytes, which SAT does not solve.
// build: gcc -O0; gcc -O3 -s; clang -O2 -funsigned-char
// check: reach --to exit:3 -- @ --sym-stdin 14 => verdict=reached stdin=word-level-sum
#include <unistd.h>

static int row_sum(int row, const char *text) {
  unsigned random = row * 2654435761u + 1;
  int sum = 0;
  for (int i = 0; i < 14; i++) {
    random = random * 1103515245 + 12345;
    sum += ((int)(random >> 16 & 255) - 100) * text[i];
  }
  return sum;
}

int main(void) {
  char text[14];
  if (read(0, text, sizeof text) != sizeof text)
    return 1;
  for (int row = 0; row < 14; row++)
    if (row_sum(row, text) != row_sum(row, "word-level-sum"))
      return 2;
  return 3;
}
