// A number that is printed before it is tested: the case's output is that of its own input.
// build: gcc -O2 -fno-builtin; clang -O1 -fno-builtin -static; gcc -O0 -fno-builtin -static -s
// check: reach --to exit:1 -- @ --sym-stdin 4 => verdict=reached stdin=4242 stdout='got 4242'
#include <stdio.h>

int main(void) {
  int number;
  if (scanf("%d", &number) != 1)
    return 0;
  printf("got %d\n", number);
  if (number == 4242)
    return 1;
  return 0;
}
