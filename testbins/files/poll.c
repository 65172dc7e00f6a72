// build: gcc -O2
// check: reach --to exit:1 -- @ --sym-stdin unbounded:4 => verdict=reached stdin=
// check: reach --to exit:2 -- @ --sym-stdin unbounded:4 => verdict=reached
#include <poll.h>
#include <unistd.h>

static int has_more(void) {
  struct pollfd input = {0, POLLIN};
  return poll(&input, 1, -1) == 1 && input.revents & POLLIN;
}

int main(void) {
  char byte;
  if (!has_more())
    return 1;
  return read(0, &byte, 1) == 1 && !has_more() ? 2 : 0;
}
