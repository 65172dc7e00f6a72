// Code that only a child reaches is not confirmed, but its faults count. A deadlock is an end like any other.
// build: gcc -O0
// check: reach --to in_child -- @ --sym-stdin 1 => verdict=unknown 'gap=a child process reached the target'
// check: reach --to crash -- @ --sym-stdin 1 => verdict=reached error=heap-overflow
// check: reach --to hang -- @ --sym-stdin 1 => verdict=unreachable
// check: reach --to exit:3 --avoid in_child -- @ --sym-stdin 1 => verdict=reached
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void in_child(void) {
  char *block = malloc(4);
  block[4] = 1;
  _exit(0);
}

int main(void) {
  if (fork() == 0)
    in_child();
  wait(NULL);
  if (getchar() == 'w' && mkfifo("fifo", 0600) == 0)
    open("fifo", O_RDONLY);
  return 3;
}
