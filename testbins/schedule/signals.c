// A signal that arrives at a certain point costs no verdict. Where another schedule exits with 43, there is a gap.
// build: gcc -O1
// check: reach --input none --to exit:43 -- @ raise => verdict=unreachable
// check: reach --input none --to exit:43 -- @ watchdog => verdict=unreachable
// check: reach --input none --to exit:43 -- @ blocked => verdict=unreachable
// check: reach --input none --to exit:43 -- @ soon => verdict=unknown 'gap=when a timer goes off'
// check: reach --input none --to exit:43 -- @ child => verdict=unknown 'gap=when a signal arrives'
// check: reach --input none --to exit:43 -- @ kill => verdict=unknown 'gap=when a signal arrives'
// check: reach --input none --to exit:43 -- @ late => verdict=unknown 'gap=when a signal arrives'
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t heard;

static void hear(int signal) { heard = 1; }

int main(int argc, char **argv) {
	const char *way = argv[1];
	sigset_t none, user;
	sigemptyset(&none), sigemptyset(&user), sigaddset(&user, SIGUSR1);
	signal(SIGUSR1, hear), signal(SIGALRM, hear);
	int status = 0, early = 0;
	if (!strcmp(way, "raise")) {
		raise(SIGUSR1);
		return heard ? 0 : 43;
	} else if (!strcmp(way, "watchdog")) {
		alarm(1);
		if (fork() == 0) _exit(0);
		early = heard;
	} else if (!strcmp(way, "blocked")) {
		sigprocmask(SIG_BLOCK, &user, NULL);
		if (fork() == 0) _exit(kill(getppid(), SIGUSR1));
		early = heard;
		while (!heard) sigsuspend(&none);
	} else if (!strcmp(way, "soon")) {
		ualarm(100, 0);
		for (volatile int i = 0; i < 10000; i++) {}
		early = heard;
	} else if (!strcmp(way, "child")) {
		signal(SIGCHLD, hear);
		if (fork() == 0) _exit(0);
		early = heard;
	} else if (!strcmp(way, "kill")) {
		pid_t child = fork();
		if (child == 0) _exit(43);
		kill(child, SIGKILL);
	} else if (!strcmp(way, "late")) {
		if (fork() == 0) _exit(kill(getppid(), SIGUSR1));
		sigprocmask(SIG_BLOCK, &user, NULL);
		early = heard;
	}
	wait(&status);
	return early ? 43 : WEXITSTATUS(status);
}
