// A file has a hole where nothing was written.
// build: gcc -O1
// check: reach --to win -- @ --sym-stdin 1 => verdict=reached stdin=x
#define _GNU_SOURCE
#include <fcntl.h>
#include <unistd.h>

__attribute__((noinline)) void win(void) { _exit(42); }

int main(void) {
  char in = 0;
  int fd = open("sparse", O_RDWR | O_CREAT, 0600);
  if (read(0, &in, 1) != 1 || pwrite(fd, "a", 1, 1 << 20) != 1)
    return 1;
  if (in == 'x' && lseek(fd, 0, SEEK_DATA) > 0)
    win();
  return 0;
}
