// The sandbox cannot confirm code in a child, but that does not make it unreachable.
// build: gcc -O1
// check: reach --to work -- @ => verdict=unknown 'gap=a child process reached the target'
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) void work(void) {}

int main(void) {
  if (fork() == 0)
    work();
  wait(0);
  return 0;
}
