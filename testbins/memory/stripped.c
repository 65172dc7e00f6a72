// With no symbols, the bounds are the end of a section and the registers that a frame has saved.
// build: gcc -O2 -s -w -fno-stack-protector; clang -O1 -s -w -fno-stack-protector -static
// check: reach --to crash -- @ g --sym-stdin 1 => error=global-overflow
// check: reach --to crash -- @ h --sym-stdin 1 => error=global-overflow last-error=global-overflow
// check: reach --to crash -- @ l --sym-stdin 1 => error=stack-buffer-overflow
#include <stdlib.h>
#include <unistd.h>

char table[64];

__attribute__((noinline)) static long add(const volatile char *at, long count) {
  long sum = 0;
  while (count-- > 0)
    sum += *at++;
  return sum;
}

__attribute__((noinline)) static long add_local(long count) {
  char row[32] = {1};
  return add(row, count) + count;
}

int main(int argc, char **argv) {
  static volatile long sum;
  extern char end[];
  unsigned char c = 0;
  read(0, &c, 1);
  if (argv[1][0] == 'g')
    sum = add(table, c == 'x' ? end - table + 1 : sizeof table);
  else if (argv[1][0] == 'h') // it runs on into the heap
    sum = add(table, c == 'x' ? (char *)malloc(8) + 64 - table : 0);
  else
    sum = add_local(c == 'x' ? 64 : 32);
  return 0;
}
