// Reads all of its input, and uses it as its argument says.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static unsigned char input[1 << 20];

int main(int argc, char **argv) {
  long size = 0;
  for (long got; (got = read(0, input + size, sizeof input - size)) > 0;) size += got;
  if (argc != 2 || size == 0) return 2;

  if (strcmp(argv[1], "ends") == 0) {
    if (input[0] == 'y' && input[size - 1] == 'x') puts("found");
  } else if (strcmp(argv[1], "sum") == 0) {
    unsigned sum = 0;
    for (long i = 0; i < size; i++) sum += input[i];
    if (sum == 12345678) puts("found");
  } else {
    for (long i = 0; i < size; i++)
      if (input[i] == '\n') return 1;
  }
  return 0;
}
