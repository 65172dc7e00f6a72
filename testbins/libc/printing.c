// Printed numbers must not hide what follows them, and what depends on their length must still be found.
// build: gcc -O1 -w; clang -O0 -w -static; musl-gcc -O2 -w
// check: reach --to exit:1 --strategy bfs -- @ many --sym-stdin 32 => verdict=reached
// check: reach --to exit:2 -- @ --sym-stdin 1 => verdict=reached
// check: reach --to exit:3 -- @ --sym-stdin 1 => verdict=unreachable
// check: reach --to stdout:<217> -- @ --sym-stdin 1 => verdict=reached
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  unsigned char in[32] = {0};
  read(0, in, sizeof in);
  if (argc > 1) {
    for (int i = 0; i < 31; i++)
      printf("%d ", in[i]);
    exit(in[31] == 'x');
  }
  setvbuf(stdout, NULL, _IOFBF, 0);
  printf("<%d>", in[0]);
  exit(__fpending(stdout) == 4 ? 2 : __fpending(stdout) > 5 ? 3 : 0);
}
