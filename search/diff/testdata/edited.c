// With NEW, a function is added and four are edited. All code and data behind them move.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#if NEW
int more[100];
int added(int n) { return printf("a new text %d\n", more[n]); }
#endif
int total;

int limit(int n) { return n > 90 + NEW ? rand() : total++; }
int twin(int n) { return n > 50 ? rand() : total++; }
int other_twin(int n) { return n > 50 ? rand() : total++; }
int reworded(int n) { return n ? puts(NEW ? "no such entry" : "not found") : getchar(); }
int swapped(int n) { return n & 4 ? 1 + (NEW ? limit : twin)(n) : getchar(); }
int moved(int n) { return n ? puts("the same") : total; }
int pointed_to(int n) { return n > 7 + NEW ? total++ : (total *= n); }

#line 100
#if NEW
#line 200
#endif
int checked(int n) {
  assert(n != 5);
  return n;
}

int (*handlers[])(int) = {moved, pointed_to, checked};

int main(int argc, char **argv) { return limit(argc) + twin(argc) + other_twin(argc) + reworded(argc) + swapped(argc) + handlers[argc % 3](argc); }
