// As in glibc 2.43, malloc serves freed blocks from a cache and leaves the rest to an inner function.
// In a stripped static program, the outer one must be taken for the allocator's entry.
// build: musl-gcc -O1 -w -fno-builtin -static -s
// check: reach --to crash -- @ --sym-stdin 1 => verdict=unreachable
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALL = 32, HEADER = 16 };
static char *cached, *next, *end;

static char *map(size_t size) {
  char *start = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

__attribute__((noipa)) static void *fresh(size_t size) {
  if (size <= SMALL && next == end)
    next = map(1 << 16), end = next + (1 << 16) / (SMALL + HEADER) * (SMALL + HEADER);
  char *chunk = size <= SMALL ? (next += SMALL + HEADER) - SMALL - HEADER : map(size + HEADER);
  if (!chunk)
    return NULL;
  *(size_t *)chunk = size;
  return chunk + HEADER;
}

__attribute__((noipa)) void *malloc(size_t size) {
  char *block = cached;
  if (size > SMALL || !block)
    return fresh(size);
  cached = NULL;
  return block;
}

__attribute__((noipa)) void free(void *block) {
  size_t *chunk = (size_t *)((char *)block - HEADER);
  if (block && *chunk > SMALL)
    munmap(chunk, *chunk + HEADER);
  else if (block)
    cached = block;
}

void *calloc(size_t count, size_t size) { return fresh(count * size); }
void *realloc(void *block, size_t size) { return NULL; }

int main(void) {
  char in[1];
  if (read(0, in, 1) != 1)
    return 1;
  volatile char *p = malloc(10);
  free(p);
  p = malloc(10);
  return in[0] == '!' ? p[3] = 0 : 0;
}
