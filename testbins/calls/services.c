// The sockets that libc tries for itself do not cost the verdict.
// build: gcc -O1
// check: reach --to exit:9 -- @ --sym-stdin 1 => verdict=unreachable
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

int main(void) {
  char in = 0;
  if (read(0, &in, 1) != 1 || !getpwuid(0) || !getgrgid(0))
    return 1;
  return in & 1 ? 8 : 10;
}
