// scanf forks only on where its fields start and end.
// build: gcc -O2 -s; gcc -O0 -static; gcc -O1 +new-glibc
// check: reach --to exit:3 -- @ --sym-arg 24 => verdict=reached
// check: reach --to exit:4 -- @ --sym-stdin 12 => verdict=reached
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  unsigned char key[12];
  int width, height;
  if (argc == 1)
    return scanf("%dx%d", &width, &height) == 2 && width > 1 && width < height && height < 9999 && width * height == 1009 * 2003 ? 4 : 0;
  if (strlen(argv[1]) != 24)
    return 1;
  for (int i = 0; i < 12; i++)
    if (sscanf(argv[1] + 2 * i, "%2hhx", &key[i]) != 1)
      return 2;
  return memcmp(key, "twelve bytes", 12) ? 0 : 3;
}
