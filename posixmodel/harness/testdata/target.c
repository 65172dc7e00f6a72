#include <stdint.h>
#include <stdio.h>
#include <string.h>

static int constructed;
static __thread int ready = 40;

__attribute__((constructor)) static void construct(void) { constructed++; }

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  printf("constructed %d, last argument %s\n", constructed, (*argv)[*argc - 1]);
  ready += *argc;
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  printf("ready %d, %zu bytes: %.*s\n", ready, size, (int)size, data);
  if (size == 5 && memcmp(data, "crash", 5) == 0)
    *(volatile int *)0 = 1;
  return -1;
}

#ifdef MAIN
int main(void) { return puts("main ran"); }
#endif
