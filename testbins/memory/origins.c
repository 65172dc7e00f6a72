// Heap errors that land in live blocks, and pointers that are moved from one block to another with no error.
// build: gcc -O0 -w -fno-builtin; gcc -O2 -w -fno-builtin -static -s; clang -O2 -w -fno-builtin
// check: reach --to crash -- @ j --sym-stdin 1 => error=heap-overflow
// check: reach --to crash -- @ r --sym-stdin 1 => error=use-after-free
// check: cover -- @ n --sym-stdin 1 => errors=0
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static char *volatile block, *volatile other;
static volatile long distance = 32;
static volatile int narrow;

static void move_soundly(void) {
  char *old = block, *cursor = old + 5;
  char *grown = realloc(old, 4096);
  distance = grown - old, narrow = grown - old;
  cursor[distance] = 1, cursor[narrow] = 1;
  block = realloc(grown, 4000);
  if (block == grown)
    grown[3999] = 1;
  distance = other - block;
  block[distance] = 1;
  *(char *)(((uintptr_t)block + 63) & ~(uintptr_t)63) = 1;
  *(char *)((uintptr_t)block ^ ((uintptr_t)block ^ (uintptr_t)other)) = 1;
}

int main(int argc, char **argv) {
  char c = 0;
  read(0, &c, 1);
  block = malloc(24), other = malloc(24);
  switch (c == 'x' ? argv[1][0] : 0) {
  case 'j': block[distance] = 1; break;
  case 'r': free(block), other = malloc(24), block[3] = 1; break;
  case 'n': move_soundly();
  }
  return 0;
}
