// A static program may define a routine of the C library, and mean something else by it.
// build: gcc -O1 -fno-builtin -static; musl-gcc -O1 -fno-builtin -static
// check: reach --to exit:0 -- @ --sym-stdin 2 => verdict=reached stdin=#4
#include <stddef.h>
#include <unistd.h>

__attribute__((noipa)) size_t strspn(const char *text, const char *set) {
  if (text[0] == '#' && text[1] == '4')
    return 9;
  return text[0] == set[0];
}

int main(void) {
  char in[3] = {0};
  read(0, in, 2);
  return strspn(in, "a") != 9;
}
