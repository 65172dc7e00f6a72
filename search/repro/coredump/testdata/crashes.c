// Crashes in the way that the first argument names.
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <fcntl.h>
#include <unistd.h>

static int *volatile nowhere;
static volatile int zero;

__attribute__((noinline)) int fault(void) { return *nowhere; }
static void *worker(void *unused) { return (char *)unused + fault(); }
static void handler(int signal) { abort(); }

int main(int argc, char **argv) {
  const char *way = argv[1];
  char line[64];
  if (!strcmp(way, "assert")) assert(zero);
  if (!strcmp(way, "divide")) return argc / zero;
  if (!strcmp(way, "handler")) signal(SIGSEGV, handler);
  if (!strcmp(way, "thread")) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
  }
  if (!strcmp(way, "options")) {
    while (getopt(argc, argv, "ab:") != -1)
      if (optarg) strtok(optarg, ",");
    unsetenv("GONE");
    setenv("CHANGED", "new", 1);
    argv[0] = strrchr(argv[0], '/') + 1;
  }
  if (!strcmp(way, "reuse")) { // stdin's buffer gets memory that is full of pointers
    void *volatile *old = malloc(8000);
    void *volatile fence = malloc(2000);
    for (int i = 0; i < 1000; i++) old[i] = fence;
    free((void *)old);
  }
  if (!strcmp(way, "line")) ungetc(getchar() + 1, stdin);
  if (!strcmp(way, "all") || !strcmp(way, "reuse") || !strcmp(way, "close"))
    while (getchar() != EOF) continue;
  if (!strcmp(way, "close")) {
    void *volatile fence = malloc(2000);
    fclose(stdin);
  }
  if (!strcmp(way, "raw")) zero = read(0, calloc(1, 300), 300);
  if (!strcmp(way, "files")) {
    zero = !fgets(line, sizeof line, fopen(strchr(argv[2], '=') + 1, "r"));
    zero = !fgets(line, sizeof line, fopen(argv[3], "r"));
  }
  if (!strcmp(way, "map")) zero = *(char *)mmap(NULL, 8192, PROT_READ, MAP_PRIVATE, open(argv[2], O_RDONLY), 0);
  return fault() + 1;
}
