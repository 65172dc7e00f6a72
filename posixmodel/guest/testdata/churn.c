// Uses every byte of many blocks from every entry of the allocator, then overflows one.
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static char *blocks[64];
static size_t sizes[64];

// A wrapper that hides a header must not be taken for the allocator.
__attribute__((noipa)) static char *with_header(size_t size) {
  char *block = malloc(size + 16);
  return block ? block + 16 : block;
}

int main(void) {
  for (int step = 0; step < 3000; step++) {
    int i = rand() % 64;
    size_t size = 1 + rand() % (step % 97 ? step % 5 ? 60 : 2000 : 300000);
    if (blocks[i] && strlen(blocks[i]) != sizes[i] - 1)
      return 1;
    int how = rand() % 6;
    if (how != 0)
      free(blocks[i]);
    switch (how) {
    case 0: blocks[i] = realloc(blocks[i], size); break;
    case 1: blocks[i] = calloc(size, 1); break;
    case 2: blocks[i] = memalign(128, size); break;
    case 3: posix_memalign((void **)&blocks[i], 32, size); break;
    case 4: size = malloc_usable_size(blocks[i] = malloc(size)); break;
    default: blocks[i] = malloc(size);
    }
    memset(blocks[i], 'x', size);
    blocks[i][size - 1] = 0, sizes[i] = size;
  }
#ifdef __GLIBC__
  malloc_trim(0), mallinfo();
#endif
  with_header(5)[-16] = 1;
  volatile char *last = malloc(77);
  last[77] = 0;
  return 0;
}
