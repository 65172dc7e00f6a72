#include "show.h"

static void handle(int signal) {}

int main(void) {
	SHOW(getpid()), SHOW(getppid()), SHOW(gettid()), SHOW(getpgrp()), SHOW(getsid(0)), SHOW(getpgid(77));
	SHOW(getuid()), SHOW(geteuid()), SHOW(getgid()), SHOW(getegid()), SHOW(getgroups(0, NULL));
	SHOW(setuid(0)), SHOW(setuid(getuid())), SHOW(setresgid(-1, getgid(), -1));
	SHOW(wait(NULL));
	struct utsname names;
	SHOW(uname(&names));
	printf("%s %s %s %s %s\n", names.sysname, names.nodename, names.release, names.machine, names.domainname);
	char name[16];
	SHOW(prctl(PR_GET_SECUREBITS)), SHOW(prctl(PR_GET_KEEPCAPS)), SHOW(prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
	SHOW(prctl(PR_GET_NAME, name)), puts(name);
	SHOW(prctl(PR_SET_NAME, "a name that is too long") || prctl(PR_GET_NAME, name)), puts(name);

	struct rlimit limit;
	SHOW(getrlimit(RLIMIT_STACK, &limit) + limit.rlim_cur);
	SHOW(getrlimit(RLIMIT_AS, &limit) + limit.rlim_max);
	SHOW(getrlimit(99, &limit));
	SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){9, 8}));
	SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){9, 2000}));

	struct timespec before, after;
	SHOW(clock_gettime(CLOCK_MONOTONIC, &before));
	SHOW(usleep(2000));
	SHOW(clock_gettime(CLOCK_MONOTONIC, &after));
	SHOW((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec >= 2000000);
	SHOW(clock_gettime(99, &after));
	SHOW(nanosleep(&(struct timespec){0, 1000000000}, NULL));
	SHOW(alarm(500)), SHOW(alarm(0));
	SHOW(syscall(SYS_getrandom, name, 9, 0)), SHOW(syscall(SYS_getrandom, NOWHERE, 9, 0));
	int word = 1;
	SHOW(syscall(SYS_futex, &word, 0, 2, NULL));
	SHOW(syscall(SYS_futex, &word, 0, 1, &(struct timespec){0, 1000}));
	SHOW(syscall(SYS_futex, &word, 1, 1));

	struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART}, old;
	sigfillset(&action.sa_mask);
	SHOW(sigaction(SIGUSR1, &action, NULL)), SHOW(sigaction(SIGKILL, &action, NULL));
	SHOW(sigaction(SIGUSR1, NULL, &old));
	printf("%d %x %lx\n", old.sa_handler == handle, old.sa_flags, *(long *)&old.sa_mask);
	sigset_t set;
	SHOW(sigprocmask(SIG_BLOCK, &action.sa_mask, NULL)), SHOW(sigprocmask(9, &action.sa_mask, NULL));
	SHOW(raise(SIGUSR1)), SHOW(kill(getpid(), SIGCHLD)), SHOW(raise(SIGTERM));
	SHOW(kill(getpid(), 0)), SHOW(kill(getpid(), 65)), SHOW(kill(77, 0));
	SHOW(sigpending(&set) + *(long *)&set);
	signal(SIGUSR1, SIG_IGN);
	SHOW(sigpending(&set) + *(long *)&set);
	static char room[65536];
	stack_t stack;
	SHOW(sigaltstack(&(stack_t){room, 0, 10}, NULL));
	SHOW(sigaltstack(&(stack_t){room, 0, sizeof room}, &stack) + stack.ss_flags);
	SHOW(sigaltstack(NULL, &stack) + stack.ss_size);
	fflush(stdout);
	sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
	puts("not reached: SIGTERM was pending");
}
