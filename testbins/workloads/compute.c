// build: gcc -O2
// check: reach --input none --to exit:0 -- @ 3 => verdict=reached paths=1
/* Concrete speed: checksumming, sorting and hashing, with no symbolic input.
 * Usage: compute ROUNDS. Prints one checksum. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 2048, SLOTS = 4096 };

static uint32_t values[COUNT], slots[SLOTS];

static uint32_t checksum(const unsigned char *bytes, size_t size) {
  uint32_t crc = ~0u;
  for (size_t i = 0; i < size; i++) {
    crc ^= bytes[i];
    for (int bit = 0; bit < 8; bit++)
      crc = (crc >> 1) ^ (0xEDB88320u & -(crc & 1));
  }
  return ~crc;
}

static void sort(uint32_t *v, int low, int high) {
  if (low >= high)
    return;
  uint32_t pivot = v[(low + high) / 2];
  int i = low, j = high;
  while (i <= j) {
    while (v[i] < pivot) i++;
    while (v[j] > pivot) j--;
    if (i <= j) {
      uint32_t kept = v[i];
      v[i++] = v[j];
      v[j--] = kept;
    }
  }
  sort(v, low, j);
  sort(v, i, high);
}

static uint32_t count_collisions(void) {
  uint32_t collisions = 0;
  for (int i = 0; i < SLOTS; i++)
    slots[i] = 0;
  for (int i = 0; i < COUNT; i++) {
    uint32_t at = (values[i] * 2654435761u) >> 20;
    for (; slots[at]; at = (at + 1) % SLOTS)
      collisions++;
    slots[at] = values[i] | 1;
  }
  return collisions;
}

int main(int argc, char **argv) {
  int rounds = argc > 1 ? atoi(argv[1]) : 1;
  uint32_t state = 1, total = 0;
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < COUNT; i++)
      values[i] = state = state * 1664525u + 1013904223u;
    total += checksum((const unsigned char *)values, sizeof values);
    sort(values, 0, COUNT - 1);
    total += count_collisions() + values[round % COUNT];
  }
  printf("%08x\n", (unsigned)total);
  return 0;
}
