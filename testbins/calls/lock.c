// A child cannot take the record lock that its parent holds.
// build: gcc -O1
// check: reach --to win -- @ --sym-stdin 1 => verdict=reached stdin=x
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void win(void) { _exit(42); }

int main(void) {
  char in = 0;
  int status, fd = open("locked", O_RDWR | O_CREAT, 0600);
  struct flock whole = {.l_type = F_WRLCK};
  if (read(0, &in, 1) != 1 || fcntl(fd, F_SETLK, &whole))
    return 1;
  if (!fork())
    _exit(fcntl(fd, F_SETLK, &whole) != 0);
  wait(&status);
  if (in == 'x' && WEXITSTATUS(status))
    win();
  return 0;
}
