// Does the one thing that its first argument names, and prints what came of it.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void report(long result) { puts(result < 0 ? strerrorname_np(errno) : "ok"); }

void *in_thread(void *unused) { return unused; }
int in_child(void) { return 7; }
int in_both(void) { return 8; }
int never(void) { return 9; }

static void identity(void) {
	char host[64];
	gethostname(host, sizeof host);
	printf("%d %d %d %d %o %s %s", getuid(), getgid(), getpid(), getppid(), umask(0), host, getcwd(0, 0));
	int resources[] = {RLIMIT_STACK, RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_FSIZE, RLIMIT_AS};
	for (int i = 0; i < 5; i++) {
		struct rlimit limit;
		getrlimit(resources[i], &limit);
		printf(" %lu", limit.rlim_max);
	}
	for (int fd = 0; fd < 1024; fd++)
		if (fcntl(fd, F_GETFD) >= 0) printf(" fd%d", fd);
}

static void streams(void) {
	for (int fd = 0; fd < 3; fd++) {
		struct stat status;
		fstat(fd, &status);
		fprintf(stderr, "%s ", isatty(fd) ? "terminal" : S_ISFIFO(status.st_mode) ? "pipe" : S_ISREG(status.st_mode) ? "file" : "?");
	}
	for (int c; (c = getchar()) != EOF;) putchar(c);
}

static void family(const char *library) {
	int status;
	pthread_t thread;
	pthread_create(&thread, 0, in_thread, 0);
	pthread_join(thread, 0);
	if (!fork()) _exit(in_child());
	wait(&status);
	printf("%d ", WEXITSTATUS(status));
	if (!vfork()) _exit(in_both());
	wait(&status);
	printf("%d ", WEXITSTATUS(status));
	printf("%d ", in_both());
	int (*late)(void) = dlsym(dlopen(library, RTLD_NOW), "late");
	printf("%d ", late());
	report(ptrace(PTRACE_TRACEME, 0, 0, 0));
}

int main(int argc, char **argv) {
#define IF(name) if (!strcmp(argv[1], name))
	IF("identity") identity();
	IF("streams") streams();
	IF("family") family(argv[2]);
	IF("addresses") printf("%p %p %p", main, &argc, malloc(1));
	IF("abort") abort();
	IF("trap") __asm__("int3");
	IF("exit") return atoi(argv[2]);
	IF("stop") raise(SIGSTOP);
	IF("spin") for (;;);
	IF("babble") for (;;) putchar('y');
	IF("read") report(open(argv[2], O_RDONLY));
	IF("write") report(open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0644));
	IF("chmod") report(chmod(argv[2], strtol(argv[3], 0, 8)));
	IF("unlink") report(unlink(argv[2]));
	IF("find") report(kill(atoi(argv[2]), 0));
	IF("trace-init") report(ptrace(PTRACE_SEIZE, 1, 0, 0));
	IF("vsock") report(socket(AF_VSOCK, SOCK_STREAM, 0));
	IF("unshare") report(unshare(CLONE_NEWUSER));
	IF("connect") {
		struct sockaddr_in to = {AF_INET, htons(atoi(argv[2])), {htonl(INADDR_LOOPBACK)}};
		report(connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to));
	}
	IF("fork") { // leaves as many sleeping daemons as it may, up to the number given
		int count = 0;
		for (int pid; count < atoi(argv[2]) && (pid = fork()) >= 0; count++)
			if (!pid) setsid(), sleep(60), _exit(0);
		printf("%d", count);
		if (argc > 3) sleep(60);
	}
}
