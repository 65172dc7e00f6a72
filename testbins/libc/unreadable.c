// The guest is not root, so it cannot read a file of mode 0222.
// build: gcc -O2 -fno-builtin; clang -O0 -fno-builtin -static -s
// check: reach --input none --to exit:13 -- @ => verdict=reached
// check: reach --input none --to exit:0 -- @ => verdict=unreachable
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
  umask(0);
  close(open("drop", O_CREAT | O_WRONLY, 0222));
  return open("drop", O_RDONLY) < 0 ? errno : 0;
}
