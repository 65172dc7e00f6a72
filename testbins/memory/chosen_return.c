// The input chooses whether a write lands on the return address, so the return has a symbolic target.
// build: gcc -O0 -fno-stack-protector
// check: reach --to crash --strategy dfs -- @ --sym-stdin 1 => verdict=reached last-error=smashed-stack
#include <unistd.h>

static void landed(void) { _exit(0); }

static void store(unsigned char choice) {
  void *volatile room[2];
  long distances[] = {0, (void **)__builtin_frame_address(0) + 1 - (void **)room};
  room[distances[choice >> 7]] = landed;
}

int main(void) {
  unsigned char choice = 0;
  read(0, &choice, 1);
  store(choice);
  return 0;
}
