// What the model lacks ends one path, and forbids the verdict "unreachable".
// build: gcc -O1
// check: cover --native off -- @ --sym-stdin 1 => verdict=unknown paths=2 'gap=unknown instruction' 'gap=unknown system call'
// check: reach --to exit:9 -- @ --sym-stdin 1 => verdict=unknown
// check: reach --to exit:7 -- @ --sym-stdin 1 => verdict=reached stdin=k
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
  char in = 0;
  if (read(0, &in, 1) != 1)
    return 1;
  if (in == 'i')
    __asm__ volatile(".byte 0xc4, 0xe2, 0x78, 0x49, 0xc0"); // tilerelease
  if (in == 's')
    syscall(SYS_io_uring_setup, 0, 0);
  if (in == 'k')
    _exit(7);
  return 0;
}
