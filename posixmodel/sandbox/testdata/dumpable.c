// A child dies in its parent's memory, so the parent can tell whether it was dumpable by then.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int die(void *how) {
  if (!strcmp(how, "write")) *(volatile int *)8 = 1;
  if (!strcmp(how, "jump")) ((void (*)(void))8)();
  if (!strcmp(how, "abort")) kill(syscall(SYS_getpid), SIGABRT);
  if (!strcmp(how, "trap")) __asm__("int3");
  return sleep(5);
}

static void *fault(void *unused) { return (void *)(long)die("write"); }

static void caught(int number) {
  write(1, "caught\n", 7);
  signal(number, SIG_DFL);
}

int main(int argc, char **argv) {
  static char stack[1 << 16];
  int status;
  if (argc > 2) {
    if (fork() == 0) execl("/proc/self/exe", argv[0], argv[1], NULL);
    return wait(NULL) < 0;
  }
  if (!strcmp(argv[1], "traceme")) return ptrace(PTRACE_TRACEME, 0, 0, 0);
  if (!strcmp(argv[1], "thread")) {
    pthread_t thread;
    signal(SIGSEGV, caught);
    pthread_create(&thread, NULL, fault, NULL);
    return pthread_join(thread, NULL);
  }
  int before = prctl(PR_GET_DUMPABLE), child = clone(die, stack + sizeof stack, CLONE_VM | SIGCHLD, argv[1]);
  if (!strcmp(argv[1], "sleep")) usleep(5000), kill(child, SIGQUIT);
  wait(&status);
  printf("dumpable %d, then signal %d and dumpable %d\n", before, WTERMSIG(status), prctl(PR_GET_DUMPABLE));
}
