// build: gcc -O2
// check: reach --to exit:3 -- @ --sym-arg 8 => verdict=reached argument=secret
// check: reach --to exit:4 -- @ --sym-arg 3 => verdict=unreachable
// check: reach --to exit:2 -- @ --sym-arg 1 --sym-files 1 1 => verdict=reached argument=A
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv) {
  struct stat st;
  if (mkdir(argv[1], 0700) != 0)
    return lstat(argv[1], &st) == 0 && S_ISFIFO(st.st_mode) && (st.st_mode & 07777) == 01234 ? 2 : 1;
  if (access(argv[1], X_OK) != 0)
    return 4;
  return access("secret", F_OK) == 0 ? 3 : 0;
}
