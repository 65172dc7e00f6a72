// build: gcc -O0; gcc -O2; gcc -O2 -no-pie; gcc -O2 -static
// check: reach --to win -- @ --sym-arg 12 => verdict=reached argument=open-sesame
// check: reach --to stdout:welcome -- @ --sym-arg open-????me => verdict=reached argument=open-sesame
// check: reach --to win -- @ --sym-arg 10 => verdict=unreachable
// check: reach --to win --charset [a-z] -- @ --sym-arg 12 => verdict=unreachable
// check: reach --to exit:2 --to exit:1 --to exit:0 -- @ --sym-args 0 1 12 => verdict=reached cases=3
// check: reach --to exit:0 --avoid win -- @ --sym-arg 12 => verdict=unreachable
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) void win(void) { puts("welcome"); }

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  if (strcmp(argv[1], "open-sesame") != 0)
    return 1;
  win();
  return 0;
}
