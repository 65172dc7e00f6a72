// Errors that only some values of an index or a size cause, with no branch to tell them by.
// build: gcc -O0 -w -fno-builtin; gcc -O2 -w -fno-builtin; clang -O3 -w -fno-builtin -static -s
// check: reach --to crash -- @ --sym-stdin i?... => stdin=id... error=heap-overflow
// check: reach --to crash -- @ --sym-stdin u?... => stdin=u/... error=heap-underflow
// check: reach --to crash -- @ --sym-stdin w???? => error=heap-overflow outcome=memory-error status=0
// check: reach --to crash -- @ --sym-stdin m?... => stdin=me... error=heap-overflow
// check: reach --to crash -- @ --sym-stdin s?... => stdin=sA... error=heap-overflow
// check: reach --to crash -- @ --sym-stdin z??.. => error=heap-overflow
// check: reach --to crash -- @ --sym-stdin k?... => stdin=kA... error=heap-overflow
// check: reach --to crash -- @ --sym-stdin v???? => error=heap-overflow
// check: reach --to crash -- @ --sym-stdin g?... => verdict=unreachable
// check: reach --to exit:9 -- @ --sym-stdin h???? => verdict=reached error=
// check: reach --to exit:8 -- @ --sym-stdin p???? => verdict=reached error=
// check: cover -- @ --sym-stdin t??.. => errors=2
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char source[256];

int main(void) {
  unsigned char in[5];
  if (read(0, in, 5) != 5)
    return 1;
  unsigned number;
  memcpy(&number, in + 1, 4);
  volatile char *p = calloc(100, 1), *neighbour = calloc(1000, 1), *q;
  switch (in[0]) {
  case 'i': return p[in[1]];
  case 'u': return in[1] <= '9' ? p[in[1] - '0'] : 0;
  case 'w': ((volatile int *)p)[number] = 1; break;
  case 'm': memcpy(p, source, in[1]); break;
  case 's': q = malloc(in[1]), q['A'] = 1; break;
  case 'z': q = malloc(number & 0xffff), q[number & 0xffff] = 0; break;
  case 'k': write(2, calloc(in[1], 1), 'B'); break;
  case 'v': // the size wraps around
    if (number > 100 && number * 8 < 64)
      q = malloc(number * 8), q[60] = 1;
    break;
  case 'g':
    q = malloc(in[1] + 1), q[0] = 1, q[in[1]] = 0;
    if (in[1] > 50)
      q[50] = p[in[1] % 100];
    free(q);
    break;
  case 'h': return (q = malloc((size_t)number << 16)) ? 0 : 9;
  case 'p': q = malloc(number); return number == 12345 ? 8 : 0;
  case 't': // two sites, and many inputs for each
    if (in[2] == '!')
      free(neighbour), neighbour[in[1]] = 1;
    else
      p[in[1] | 100] = 1;
  }
  return 0;
}
