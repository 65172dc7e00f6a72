/* A parser that reads all of its file: a magic number, a version, lines of
 * text, and a trailer. It counts the lines and hashes every byte of them. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static unsigned char data[1 << 20];

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file)
    return 1;
  size_t size = fread(data, 1, sizeof data, file);
  if (size < 9 || memcmp(data, "ARCH", 4) != 0)
    return 2;
  if (data[4] > 2)
    return 3;
  uint32_t hash = 0, lines = 0;
  for (size_t i = 5; i < size - 4; i++) {
    hash = hash * 31 + data[i];
    if (data[i] == '\n')
      lines++;
  }
  if (memcmp(data + size - 4, "DONE", 4) != 0)
    return 4;
  if (data[4] == 2)
    printf("%u lines, hash %08x\n", lines, hash);
  return 0;
}
