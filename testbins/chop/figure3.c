// Figure 3 of Trabish et al., "Chopped symbolic execution": one skipped call depends on another.
// The input is a letter that chooses what follows the calls, then the value that f1 stores.
// build: gcc -O0; gcc -O2
//
// The load of x recovers f2, whose load of y recovers f1. A later load of y finds it in the recovery cache.
// check: reach --strategy dfs --skip f1 --skip f2 --to target -- @ --sym-stdin x? => verdict=reached chop.snapshots=2 chop.recoveries=2
// check: reach --strategy dfs --skip f1 --skip f2 --to target -- @ --sym-stdin c? => verdict=reached chop.snapshots=2 chop.recoveries=2
//
// A load of y alone needs only f1.
// check: reach --strategy dfs --skip f1 --skip f2 --to target -- @ --sym-stdin y? => stdin=y! chop.snapshots=2 chop.recoveries=1
//
// Of two calls that write y, the later one has the last word.
// check: reach --strategy dfs --skip f1 --skip f2 --to target -- @ --sym-stdin l? => stdin=lA chop.snapshots=3 chop.recoveries=1
#include <unistd.h>

#define APART __attribute__((noipa))

struct point {
  volatile int x, y;
};

APART void target(void) {}

APART void f1(struct point *p, int value) { p->y = value; }

APART void f2(struct point *p) {
  if (p->y)
    p->x = 1;
}

int main(void) {
  char in[2];
  if (read(0, in, sizeof in) != sizeof in)
    return 1;
  struct point p = {0};
  f1(&p, in[1]);
  f2(&p);
  switch (in[0]) {
  case 'x':
    if (p.x)
      target();
    break;
  case 'c':
    if (p.x && p.y == 1)
      target();
    break;
  case 'y':
    if (p.y == '!')
      target();
    break;
  case 'l':
    f1(&p, in[1] + 1);
    if (p.y == 'B')
      target();
    break;
  }
  return 0;
}
