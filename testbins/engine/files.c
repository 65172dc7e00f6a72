// build: gcc -O2
// check: reach --to stdout:total=4242 -- @ --sym-arg 1 --sym-files 2 5 => verdict=reached
// check: reach --to exit:3 -- @ --sym-arg 1 --sym-files 2 5 => verdict=reached
#include <stdio.h>

int main(int argc, char **argv) {
  FILE *file = fopen(argv[1], "r");
  int number;
  if (!file)
    return 3;
  if (fscanf(file, "%d", &number) == 1 && number == 2121)
    printf("total=%d\n", 2 * number);
  return 0;
}
