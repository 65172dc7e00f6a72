#include "show.h"
#include <spawn.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/shm.h>

#define CHILD(...) ({ fflush(stdout); int child = fork(); if (!child) { __VA_ARGS__; exit(0); } child; })

static void await(int pid, int options) {
	int status = -1;
	int found = waitpid(pid, &status, options);
	printf("child %d, status %x\n", found, status);
}

static void script(const char *name, const char *text) {
	int fd = creat(name, 0755);
	write(fd, text, strlen(text)), close(fd);
}

static void lives(void) {
	await(CHILD(SHOW(getpid()), SHOW(getppid()), exit(3)), 0);
	await(CHILD(abort()), 0);
	int pid = CHILD(for (;;) pause());
	await(pid, WNOHANG);
	kill(pid, SIGSTOP), await(pid, WUNTRACED);
	kill(pid, SIGCONT), await(pid, WCONTINUED);
	SHOW(setpgid(pid, 0)), SHOW(getpgid(pid)), SHOW(setpgid(0, 99));
	kill(pid, SIGTSTP), await(-pid, WUNTRACED);
	SHOW(kill(-pid, SIGKILL));
	siginfo_t info;
	SHOW(waitid(P_ALL, 0, &info, WEXITED | WNOWAIT));
	printf("%d %d %d %d\n", info.si_signo, info.si_code, info.si_pid, info.si_status);
	SHOW(kill(pid, 0)), await(-1, 0), SHOW(kill(pid, 0)), SHOW(wait(NULL));
	pid = CHILD(for (;;) {});
	usleep(1000), kill(pid, SIGTERM), await(pid, 0);
	await(CHILD(SHOW(setsid()), SHOW(setsid()), SHOW(getsid(0)), SHOW(nice(5)), SHOW(nice(-1))), 0);
	await(CHILD(SHOW(ptrace(PTRACE_TRACEME, 0, 0, 0)), SHOW(ptrace(PTRACE_TRACEME, 0, 0, 0))), 0);
	signal(SIGCHLD, SIG_IGN), CHILD(usleep(1000)), SHOW(wait(NULL)), signal(SIGCHLD, SIG_DFL);
	static volatile int shared;
	if (!(pid = vfork())) shared = 9, _exit(1);
	await(pid, 0), SHOW(shared);
}

static void programs(char *self) {
	char line[4200];
	snprintf(line, sizeof line, "#! %s  one two \n", self);
	script("script", line), script("nested", "#!script\n"), script("plain", "text\n"), script("lost", "#!/nowhere\n");
	SHOW(execl("plain", "", NULL)), SHOW(execl("lost", "", NULL)), SHOW(execl("data", "", NULL)), SHOW(execl("sub", "", NULL));
	SHOW(syscall(SYS_execve, self, NOWHERE, NULL));
	dup3(0, 8, O_CLOEXEC), dup2(0, 9);
	signal(SIGHUP, SIG_IGN), signal(SIGINT, exit);
	await(CHILD(execle("nested", "zero", "last", NULL, (char *[]){"A=b", NULL})), 0);
	int pid;
	fflush(stdout);
	posix_spawn(&pid, self, NULL, NULL, (char *[]){"spawned", "", NULL}, (char *[]){NULL}), await(pid, 0);
	SHOW(posix_spawn(&pid, "missing", NULL, NULL, (char *[]){"missing", NULL}, NULL));
}

static void mappings(void) {
	volatile int *both = mmap(NULL, 9000, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	both[0] = 1;
	int pid = CHILD(while (both[0] != 2) {} both[2000] = 3);
	both[0] = 2, await(pid, 0), SHOW(both[2000]);
	int fd = open("mapped", O_RDWR | O_CREAT, 0600);
	char *file = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), text[8] = "";
	await(CHILD(*file = 1), 0);
	write(fd, "abcdef", 6), file[1] = 'B';
	pread(fd, text, 6, 0), puts(text), puts(file);
	await(CHILD(file[2] = 'C'), 0), puts(file);
	file[3] = 'D';

	int id = SHOW(shmget(5, 100, IPC_CREAT | 0600));
	SHOW(shmget(5, 200, 0)), SHOW(shmget(6, 100, 0));
	await(CHILD(strcpy(shmat(shmget(5, 0, 0), NULL, 0), "segment")), 0);
	puts(file = shmat(id, NULL, SHM_RDONLY));
	SHOW(shmctl(id, IPC_RMID, NULL)), SHOW(shmdt(file)), SHOW(shmdt(file));
	SHOW(write(fd = memfd_create("name", 0), "memory", 7)), puts(mmap(NULL, 7, PROT_READ, MAP_SHARED, fd, 0));
}

static void locks(void) {
	int fd = open("data", O_WRONLY | O_APPEND), changes = inotify_init();
	SHOW(flock(fd, LOCK_EX)), SHOW(flock(open("data", O_RDONLY), LOCK_SH | LOCK_NB));
	SHOW(inotify_add_watch(changes, "data", IN_MODIFY)), SHOW(inotify_add_watch(changes, "missing", IN_MODIFY));
	int pid = CHILD(flock(open("data", O_RDONLY), LOCK_SH), write(fd, "second", 6));
	usleep(2000), write(fd, "first", 5), flock(fd, LOCK_UN), await(pid, 0);
	struct inotify_event event;
	SHOW(read(changes, &event, sizeof event)), SHOW(event.wd), SHOW(event.mask);
	SHOW(getsid(getppid())), SHOW(personality(-1) & ~ADDR_NO_RANDOMIZE);
}

int main(int argc, char **argv, char **env) {
	if (argc > 1) {
		char name[16];
		prctl(PR_GET_NAME, name), puts(name), puts((char *)getauxval(AT_EXECFN));
		for (; *argv; argv++) printf("[%s]", *argv);
		for (; *env; env++) puts(*env);
		SHOW(fcntl(8, F_GETFD)), SHOW(fcntl(9, F_GETFD)), SHOW(signal(SIGHUP, 0)), SHOW(signal(SIGINT, 0));
		return 7;
	}
	lives(), programs((char *)getauxval(AT_EXECFN)), mappings(), locks();
}
