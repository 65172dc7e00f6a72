/* Lists an archive: a magic number, a CRC-32, and one record. It crashes on a link to an absolute path. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct archive {
  char magic[8];
  uint32_t crc;
  unsigned char record[12];
};

static uint32_t crc32(const unsigned char *bytes, size_t size) {
  uint32_t crc = ~0u;
  for (size_t i = 0; i < size; i++) {
    crc ^= bytes[i];
    for (int bit = 0; bit < 8; bit++)
      crc = crc >> 1 ^ (0xEDB88320u & -(crc & 1));
  }
  return ~crc;
}

static const char *kind_of(const unsigned char *record) {
  if (memcmp(record, "FILE", 4) == 0)
    return "file";
  if (memcmp(record, "LINK", 4) == 0)
    return record[4] == '/' ? NULL : "link";
  return "unknown";
}

int main(int argc, char **argv) {
  struct archive a;
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file || fread(&a, sizeof a, 1, file) != 1 || memcmp(a.magic, "ARCHIVE1", 8) != 0)
    return 1;
  if (a.crc != crc32(a.record, sizeof a.record))
    return 2;
  printf("%c\n", kind_of(a.record)[0]);
  return 0;
}
