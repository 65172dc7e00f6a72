// What the model cannot show or the sandbox cannot confirm is a gap, never "unreachable".
// build: gcc -O0
// check: reach --input none --native off --to exit:42 -- @ t => verdict=unknown 'gap=depends on the clock'
// check: reach --input none --native off --to exit:42 -- @ r => verdict=unknown 'gap=depends on the clock'
// check: reach --input none --to exit:42 -- @ p => verdict=unknown 'gap=depends on a process ID'
// check: reach --input none --native off --to exit:42 -- @ n => verdict=unknown 'gap=depends on the number of processors'
// check: reach --input none --to exit:42 -- @ m => verdict=unknown 'gap=depends on a resource limit'
// check: reach --input none --to exit:42 -- @ h => verdict=unknown 'gap=does not see'
// check: reach --input none --to exit:42 -- @ l => verdict=unreachable
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static int maps(unsigned long size) { return mmap(0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED; }

static int holds(char question) {
  struct stat status;
  switch (question) {
  case 't':
    return time(0) % 2 == 1;
  case 'r':
    srand(time(0));
    return rand() % 4 == 3;
  case 'p':
    return getpid() > 100;
  case 'n':
    return sysconf(_SC_NPROCESSORS_ONLN) > 1;
  case 'm':
    return maps(8UL << 30);
  case 'h':
    return stat("/var", &status) == 0;
  default: // the program's own limit holds anywhere
    return setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30}) == 0 && maps(2UL << 30);
  }
}

int main(int argc, char **argv) { return argc > 1 && holds(argv[1][0]) ? 42 : 0; }
