// Values of the machine cost no verdict, and double no path, unless the target depends on them.
// build: gcc -O1; gcc -O2 -fstack-protector-all -s
// check: reach --to exit:42 -- @ --sym-stdin 1 => verdict=unreachable
// check: cover --keep all -- @ --sym-stdin 1 => verdict=exhausted paths=2 cases=2
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static volatile long kept;

static void keep(int signal) { kept = signal; }

int main(void) {
  unsigned char in = 0;
  struct stat status;
  srand(time(0));
  kept = rand() + sysconf(_SC_NPROCESSORS_ONLN);
  fstat(0, &status);
  kept = status.st_ctime;
  signal(SIGUSR1, keep);
  kill(getpid(), SIGUSR1);
  printf("%d\n", getpid());
  if (time(0) == -1 || getpid() <= 0 || read(0, &in, 1) != 1)
    return 42;
  if (in > 200)
    puts("high");
  return 0;
}
