// Sixteen bytes in a block of eight are an error, though the real run does not notice.
// build: gcc -O0 -w -fno-builtin; clang -O3 -w -fno-builtin -static; gcc -O2 -w -fno-builtin -static -s
// check: cover -- @ --sym-stdin 16 => errors=1 error=heap-overflow outcome=memory-error status=3 stdout=done
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  char in[16], *block = malloc(8);
  if (read(0, in, sizeof in) == sizeof in)
    memcpy(block, in, sizeof in);
  free(block);
  puts("done");
  return 3;
}
