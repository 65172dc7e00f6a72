// build: gcc -O2
// check: reach --input none --to exit:0 -- @ 1 copy => verdict=reached paths=1
/* The speed of code in a writable mapping. Usage: own_page ROUNDS text|copy. Prints one checksum. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, SIZE = 65536 };

/* A packer's loop, which calls a function for each 16 bytes. That counts in a word of the code's own page. */
extern char flip[], flip_end[];
__asm__(".text\n"
        "flip: xorb $0x5a, (%rdi); inc %rdi; test $15, %sil; jne 1f; call 2f\n"
        "1: dec %esi; jne flip; ret\n"
        "2: movzbl -1(%rdi), %eax; add %rax, (%rdx); ret\n"
        "flip_end:");

int main(int argc, char **argv) {
  if (argc != 3)
    return 1;
  char *page = mmap(NULL, PAGE + SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  long *sum = (long *)(page + 64);
  memcpy(page, flip, flip_end - flip);
  void (*run)(char *, int, long *) = (void *)(strcmp(argv[2], "copy") ? flip : page);
  for (int rounds = atoi(argv[1]); rounds > 0; rounds--)
    run(page + PAGE, SIZE, sum);
  printf("%ld\n", *sum);
}
