// Figure 2 of Trabish et al., "Chopped symbolic execution", and the changes that its sections 2 and 3.2
// make to it. The input is a letter that chooses among them, then j and k. Since nothing calls
// never, a search for it tries every path.
// build: gcc -O0; gcc -O2
//
// Only a load of what f may write recovers it. A slice leaves out the branch on k % 2.
// check: reach --strategy dfs --skip f --to bug -- @ --sym-stdin a?? => verdict=reached chop.snapshots=1 chop.recoveries=1
// check: reach --strategy dfs --skip f --to all_good -- @ --sym-stdin a\0? => verdict=reached chop.snapshots=1 chop.recoveries=0
// check: reach --strategy dfs --skip f --to never --prune off --slice on -- @ --sym-stdin a?? => verdict=unknown paths=3 chop.recoveries=1
// check: reach --strategy dfs --skip f --to never --prune off --slice off -- @ --sym-stdin a?? => verdict=unknown paths=5 chop.recoveries=1
// check: reach --strategy dfs --to never --prune off -- @ --sym-stdin a?? => verdict=unreachable paths=8 chop.snapshots=0
//
// The guiding constraint k > 0 keeps the recovery from the side that writes y.
// check: reach --strategy dfs --skip f --to bug --prune off --slice on -- @ --sym-stdin g?? => verdict=unknown paths=2 chop.recoveries=1
//
// Neither a field that f does not write, nor one that has been overwritten since, depends on it.
// check: reach --strategy dfs --skip f --to bug -- @ --sym-stdin w?? => verdict=reached chop.snapshots=1 chop.recoveries=0
// check: reach --strategy dfs --skip f --to bug -- @ --sym-stdin o?? => verdict=reached chop.snapshots=1 chop.recoveries=0
//
// A fault in the recovery ends the dependent state: only an odd k divides, and only an odd k would go on to the bug.
// check: reach --strategy dfs --skip divide --to bug -- @ --sym-stdin d?? => verdict=unknown cases=1 signal=SIGFPE chop.snapshots=1 chop.recoveries=1
// check: reach --strategy dfs --skip divide --to crash -- @ --sym-stdin d?? => verdict=reached signal=SIGFPE
//
// Section 3.2: the constraints of the first recovery guide the second, so x and y are never both set.
// The slice for x forks, and each side then recovers y; a whole recovery serves both loads.
// check: reach --strategy dfs --skip f --to bug --prune off --slice on -- @ --sym-stdin m?? => cases=0 paths=2 chop.snapshots=1 chop.recoveries=3
// check: reach --strategy dfs --skip f --to bug --prune off --slice off -- @ --sym-stdin m?? => cases=0 paths=4 chop.snapshots=1 chop.recoveries=1
// check: reach --strategy dfs --skip f --to all_good -- @ --sym-stdin m?? => verdict=reached chop.snapshots=1
#include <unistd.h>

#define APART __attribute__((noipa))

// Volatile fields keep the optimiser from merging the loads and branches that the checks count.
struct point {
  volatile int x, y, z, w;
};

APART void bug(void) {}
APART void all_good(void) {}
APART void never(void) {}

APART void f(struct point *p, int k) {
  if (k % 2)
    p->z++;
  if (k > 0)
    p->x = 1;
  else
    p->y = 1;
}

APART void divide(struct point *p, int k) {
  if (k % 2)
    p->z = 4 / p->y;
}

int main(void) {
  signed char in[3];
  if (read(0, in, sizeof in) != sizeof in)
    return 1;
  int j = in[1], k = in[2];
  struct point p = {0};
  if (in[0] == 'd') {
    divide(&p, k);
    if (p.z == 0 && k % 2)
      bug();
    return 0;
  }
  f(&p, k);
  switch (in[0]) {
  case 'a':
    if (j <= 0)
      all_good();
    else if (p.y)
      bug();
    break;
  case 'g':
    if (k > 0 && p.y)
      bug();
    break;
  case 'w':
    if (p.w == j)
      bug();
    break;
  case 'o':
    p.y = j;
    if (p.y == 7)
      bug();
    break;
  case 'm':
    if (p.x)
      p.w++;
    if (p.y)
      p.w ? bug() : all_good();
    break;
  }
  return 0;
}
