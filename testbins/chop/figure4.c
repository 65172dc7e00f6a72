// Figure 4 of Trabish et al., "Chopped symbolic execution": a skipped call allocates, and each
// recovery of it must get the same block. The input is a letter that chooses what follows the call,
// then the value that f stores.
// build: gcc -O0; gcc -O2
//
// check: reach --strategy dfs --skip f --to target --slice on -- @ --sym-stdin x? => stdin=x! chop.snapshots=1 chop.recoveries=2
// check: reach --strategy dfs --skip f --to target --slice off -- @ --sym-stdin x? => stdin=x! chop.snapshots=1 chop.recoveries=1
//
// A later malloc recovers nothing, and its block is not the one that a recovery then gets.
// check: reach --strategy dfs --skip f --to target -- @ --sym-stdin m? => stdin=m! chop.snapshots=1 chop.recoveries=0
// check: reach --strategy dfs --skip f --to target -- @ --sym-stdin b? => stdin=b! chop.snapshots=1
//
// The block keeps its bounds.
// check: reach --strategy dfs --skip f --to crash -- @ --sym-stdin o? => stdin=o! error=heap-overflow
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noipa))

struct point {
  volatile int x, y;
} *volatile p;

APART void target(void) {}

// A slice passes over calls and branches, not single stores, so the store to x is a call.
APART void set_x(struct point *q, int value) { q->x = value; }

APART void f(int value) {
  struct point *q = p = malloc(sizeof *p);
  set_x(q, value);
  q->y = 0;
}

APART struct point *another(int value) {
  struct point *q = malloc(sizeof *q);
  q->x = value;
  return q;
}

int main(void) {
  char in[2];
  if (read(0, in, sizeof in) != sizeof in)
    return 1;
  f(in[1]);
  switch (in[0]) {
  case 'x':
    if (p && p->x == '!')
      target();
    break;
  case 'm':
    if (another(in[1])->x == '!')
      target();
    break;
  case 'b': {
    struct point *q = another(7);
    if (p->x == '!' && q->x == 7)
      target();
    break;
  }
  case 'o':
    if (in[1] == '!')
      return p[1].x > 0;
  }
  return 0;
}
