// Code that the program writes, runs, and rewrites.
// build: gcc -O1
// check: reach --to exit:0 -- @ --sym-stdin 1 => verdict=reached stdin=C
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void) {
  static const unsigned char add[] = {0x8d, 0x47, 1, 0xc3}; // lea eax, [rdi+1]; ret
  unsigned char in, *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (read(0, &in, 1) != 1)
    return 1;
  memcpy(code, add, sizeof add);
  int sum = ((int (*)(int))code)(in);
  code[2] = 10;
  return ((int (*)(int))code)(sum) != 'C' + 11;
}
