// build: gcc -O2; gcc -O2 -static
// check: reach --to exit:2 -- @ --max-fail 2 => verdict=reached
// check: reach --to exit:2 -- @ --max-fail 1 => verdict=unreachable
#include <stdio.h>

int main(void) {
  FILE *log = fopen("log", "w");
  if (!log)
    return 1;
  fputs("entry\n", log);
  return fclose(log) != 0 && remove("log") != 0 ? 2 : 0;
}
