// Values of the machine that come by a side door cost the verdict too, but only if the target depends on them.
// build: gcc -O1
// check: reach --input none --native off --to exit:42 -- @ s => verdict=unknown 'gap=depends on a process ID'
// check: reach --input none --native off --to exit:42 -- @ w => verdict=unknown 'gap=depends on a process ID'
// check: reach --input none --native off --to exit:42 -- @ p => verdict=unknown 'gap=depends on a process ID'
// check: reach --input none --native off --to exit:42 -- @ t => verdict=unknown 'gap=depends on the clock'
// check: reach --input none --native off --to exit:42 -- @ e => verdict=unknown 'gap=depends on the clock'
// check: reach --input none --native off --to exit:42 -- @ d => verdict=unknown 'gap=file systems'
// check: reach --input none --native off --to exit:42 -- @ i => verdict=unknown 'gap=depends on an inode number'
// check: reach --input none --native off --to exit:42 -- @ c => verdict=unknown 'gap=features'
// check: reach --input none --native off --to exit:42 -- @ l => verdict=unknown 'gap=does not see'
// check: reach --input none --native off --to exit:42 -- @ a => verdict=unknown 'gap=depends on the clock'
// check: reach --input none --native off --to exit:42 -- @ o => verdict=unknown 'gap=processes'
// check: reach --input none --native off --to exit:42 -- @ m => verdict=unknown 'gap=depends on a resource limit'
// check: reach --input none --to exit:42 -- @ = => verdict=unreachable
#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile pid_t sender;

static void note_sender(int signal, siginfo_t *info, void *context) { sender = info->si_pid; }

static pid_t own_sender(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = note_sender, .sa_flags = SA_SIGINFO}, 0);
  raise(SIGUSR1);
  return sender;
}

static pid_t reaped(pid_t child) {
  siginfo_t info;
  if (child == 0)
    _exit(0);
  waitid(P_PID, child, &info, WEXITED);
  return info.si_pid;
}

static struct timeval left_of_timer(void) {
  struct itimerval timer = {.it_value = {100}};
  setitimer(ITIMER_REAL, &timer, 0);
  getitimer(ITIMER_REAL, &timer);
  return timer.it_value;
}

static struct timeval left_of_select(void) {
  struct timeval left = {5};
  fd_set set = {0};
  FD_SET(1, &set);
  select(2, 0, &set, 0, &left);
  return left;
}

static struct stat status_of(const char *name) {
  struct stat status;
  stat(name, &status);
  return status;
}

static int makes_timers(int count) {
  timer_t timer;
  while (count > 0 && timer_create(CLOCK_MONOTONIC, 0, &timer) == 0)
    count--;
  return count == 0;
}

static int contradicts_itself(void) {
  pid_t child = fork();
  return reaped(child) != child || own_sender() != getpid() || left_of_timer().tv_sec > 100 ||
         readdir(opendir("."))->d_ino != status_of(".").st_ino || status_of(".").st_dev == status_of("/usr").st_dev;
}

static int holds(char question) {
  char text[16] = "";
  switch (question) {
  case 's':
    return own_sender() > 100;
  case 'w':
    return reaped(fork()) > 100;
  case 'p':
    return readlink("/proc/self", text, sizeof text - 1) > 2;
  case 't':
    return left_of_timer().tv_usec == 999990;
  case 'e':
    return left_of_select().tv_usec == 999990;
  case 'd':
    return status_of(".").st_dev == 201;
  case 'i':
    return readdir(opendir("."))->d_ino == 54321;
  case 'c':
    return sysconf(_SC_LEVEL2_CACHE_SIZE) == 1 << 20;
  case 'l':
    return symlink("/var", "link") == 0 && access("link/lib", F_OK) == 0;
  case 'a':
    alarm(50);
    return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){2000}, 0) == 0;
  case 'o':
    return getpgid(100) > 0;
  case 'm':
    return makes_timers(1100);
  default:
    return contradicts_itself();
  }
}

int main(int argc, char **argv) { return argc > 1 && holds(argv[1][0]) ? 42 : 0; }
