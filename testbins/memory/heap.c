// Each letter selects a misuse of the heap that only one value of the next byte causes.
// build: gcc -O0 -w -fno-builtin; clang -O2 -w -fno-builtin -gdwarf-4; gcc -O2 -w -fno-builtin -static -s
// build: musl-gcc -O1 -w -fno-builtin; musl-gcc -O3 -w -fno-builtin -static -s
// check: reach --to crash -- @ --sym-stdin o? => stdin=o! error=heap-overflow outcome=memory-error status=0
// check: reach --to crash -- @ --sym-stdin u? => stdin=u! error=heap-underflow
// check: reach --to crash -- @ --sym-stdin f? => stdin=f! error=use-after-free
// check: reach --to crash -- @ --sym-stdin r? => stdin=r! error=use-after-free
// check: reach --to crash -- @ --sym-stdin b? => stdin=b! error=use-after-free signal=SIGSEGV
// check: reach --to crash -- @ --sym-stdin d? => stdin=d! error=double-free
// check: reach --to crash -- @ --sym-stdin i? => stdin=i! error=invalid-free
// check: reach --to crash -- @ --sym-stdin c? => stdin=c! error=heap-overflow
// check: reach --to crash -- @ --sym-stdin a? => stdin=a! error=heap-overflow
// check: reach --to crash -- @ --sym-stdin s? => stdin=s! error=heap-overflow
// check: reach --to crash -- @ --sym-stdin w? => stdin=w! error=heap-overflow
// check: reach --to exit:7 -- @ --sym-stdin e? => stdin=e! error=heap-overflow status=7
// check: reach --to crash -- @ --sym-stdin n? => verdict=unreachable
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  char in[2];
  if (read(0, in, 2) != 2)
    return 1;
  volatile char *p = malloc(10), *fence = malloc(10), *q;
  void *aligned;
  p[0] = p[9] = fence[0] = 1;
  if (in[1] != '!')
    return 0;
  switch (in[0]) {
  case 'o': p[10] = 1; break;
  case 'u': p[0] = fence[-1]; break;
  case 'f': free(p), p[9] = 1; break;
  case 'r': q = realloc(p, 5000), p[9] = 1; break;
  case 'b': q = malloc(1 << 26), free(q), q[5] = 1; break;
  case 'd': free(p), free(p); break;
  case 'i': free(p + 1); break;
  case 'c': q = calloc(3, 7), q[20] = q[21]; break;
  case 'a': posix_memalign(&aligned, 64, 70), q = aligned, q[69] = q[70]; break;
  case 's': q = realloc(malloc(200), 90), q[90] = 1; break;
  case 'w': memset(p, 'x', 10), write(2, p, 11); break;
  case 'e': p[10] = 1; return 7;
  case 'n':
    memset(p, 0, malloc_usable_size(p));
    if (realloc(p, -4096) == NULL)
      p[9] = 2;
    free(p), free(NULL), free(malloc(0)), free(aligned_alloc(256, 256));
    q = malloc(10), q[9] = 3;
  }
  return 0;
}
