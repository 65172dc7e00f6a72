// Uses of uninitialised memory, and copies of it that are no error.
// build: gcc -O0 -w -fno-builtin; gcc -O2 -w -fno-builtin -s; clang -O2 -w -fno-builtin -static
// check: reach --to crash -- @ b --sym-stdin 1 => stdin=x error=uninitialised-value
// check: reach --to crash -- @ f --sym-stdin 1 => stdin=x error=uninitialised-value
// check: reach --to crash -- @ a --sym-stdin 1 => stdin=x error=uninitialised-value
// check: reach --to crash -- @ w --sym-stdin 1 => stdin=x error=uninitialised-value
// check: reach --to crash -- @ s --sym-stdin 1 => stdin=x error=uninitialised-value
// check: cover -- @ n --sym-stdin 1 => errors=0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct record {
  char kind;
  unsigned is_set : 1, spare : 7;
  long value;
};

static volatile char table[256], sum;

APART void set_unless(volatile int *place, int skips) {
  if (!skips)
    *place = 0;
}

APART void use_local(int skips) {
  volatile int flags[8];
  set_unless(&flags[3], skips);
  if (flags[3] == 12345)
    puts("set");
}

// An optimiser may test the value first, as this does.
APART int is_seven(const volatile struct record *r) {
  long value = r->value;
  __asm__ goto("cmp $7, %0; jne %l1" : : "r"(value) : "cc" : no);
  if (r->is_set)
    return 1;
no:
  return 0;
}

APART void use_soundly(void) {
  struct record *r = malloc(sizeof *r), copy;
  r->kind = 'k', r->is_set = 0;
  r = realloc(r, 4096);
  memcpy(&copy, r, sizeof copy);
  char text[64], *zeros = calloc(8, 8);
  strcpy(text, "short");
  printf("%c %d %d %zu %d\n", copy.kind, copy.is_set, is_seven(&copy), strlen(text), !strchr(text, 'x') + zeros[9]);
}

// The kernel writes these, a word or a record at a time.
APART void use_kernel(void) {
  time_t now[8];
  struct stat status;
  int ends[8];
  now[0] = ends[0] = 0;
  time(&now[1]), fstat(0, &status), pipe(&ends[1]);
  if (now[1] < 0 || status.st_size < 0 || ends[2] < 0)
    puts("odd");
}

int main(int argc, char **argv) {
  char c = 0;
  read(0, &c, 1);
  int *volatile cell = malloc(sizeof *cell);
  set_unless(cell, c == 'x');
  switch (argv[1][0]) {
  case 'b': if (*cell) puts("set"); break;
  case 'f': use_local(c == 'x'); break;
  case 'a': sum = table[*cell & 255]; break;
  case 'w': write(1, cell, sizeof *cell); break;
  case 's': sum = strnlen((char *)cell, 4); break;
  case 'n': use_soundly(), use_kernel();
  }
  return 0;
}
