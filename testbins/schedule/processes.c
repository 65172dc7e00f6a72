// Processes that are in order cost no verdict. Where another schedule exits with 43, there is a gap.
// build: gcc -O0; musl-gcc -O2 -static -s
// check: reach --to exit:43 -- @ wait --sym-stdin 1 => verdict=unreachable
// check: reach --input none --to exit:43 -- @ system => verdict=unreachable
// check: reach --input none --to exit:43 -- @ popen => verdict=unreachable
// check: reach --to exit:43 -- @ answer --sym-stdin 1 => verdict=unreachable
// check: reach --input none --to exit:43 -- @ all => verdict=unreachable
// check: reach --input none --to exit:43 -- @ files => verdict=unreachable
// check: cover --input none -- @ first => verdict=unknown 'gap=which child ends first'
// check: reach --input none --to exit:43 -- @ one => verdict=unknown 'gap=a race for a file'
// check: reach --input none --to exit:43 -- @ nohang => verdict=unknown 'gap=which child has ended'
// check: reach --input none --to exit:43 -- @ short => verdict=unknown 'gap=how much a read from a pipe returns'
// check: reach --input none --to exit:43 -- @ poll => verdict=unknown 'gap=what poll finds'
// check: reach --input none --to exit:43 -- @ broken => verdict=unknown 'gap=whether a pipe still has a reader'
// check: reach --input none --to exit:43 -- @ name => verdict=unknown 'gap=a race for a file'
// check: reach --to exit:43 -- @ offset --sym-stdin 1 => verdict=unknown 'gap=a race for a file'
// check: reach --input none --to exit:43 -- @ shared => verdict=unknown 'gap=a race for memory'
// check: reach --input none --to exit:43 -- @ background => verdict=unknown 'gap=another schedule'
// check: reach --input none --to stdout:ba -- @ output => verdict=unknown 'gap=a race for an output'
// check: reach --input none --to exit:43 -- @ output => verdict=unreachable
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILD(work) ({ pid_t id = fork(); if (id == 0) { work; _exit(0); } id; })

static int status(pid_t child) {
	int word;
	waitpid(child, &word, 0);
	return WEXITSTATUS(word);
}

static int after(pid_t child, int raced) { return status(child) + (raced ? 43 : 0); }

int main(int argc, char **argv) {
	const char *way = argv[1];
	char text[16] = "";
	int up[2], down[2];
	if (pipe(up) != 0 || pipe(down) != 0) return 1;
	if (!strcmp(way, "wait")) {
		volatile char *shared = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		CHILD(*shared = getchar() == 'a' ? 1 : 2);
		wait(NULL);
		return *shared;
	} else if (!strcmp(way, "system")) {
		return system("echo a | /bin/cat >f; /bin/true") != 0 || access("f", F_OK) != 0 ? 43 : 0;
	} else if (!strcmp(way, "popen")) {
		FILE *lines = popen("echo a; echo b", "r");
		int count = 0;
		while (fgets(text, sizeof text, lines)) count++;
		return pclose(lines) != 0 || count != 2 ? 43 : 0;
	} else if (!strcmp(way, "answer")) {
		pid_t child = CHILD(read(down[0], text, 16); text[0] &= 7; write(up[1], text, 2));
		close(up[1]);
		write(down[1], text, read(0, text, 1));
		while (read(up[0], text, 16) > 0) {}
		return status(child) + text[0];
	} else if (!strcmp(way, "files")) {
		pid_t child = CHILD(write(creat("a", 0600), "a", 1));
		write(creat("b", 0600), "b", 1);
		return status(child) + (access("a", F_OK) ? 43 : 0);
	} else if (!strcmp(way, "all") || !strcmp(way, "one")) {
		CHILD(creat("a", 0600));
		CHILD();
		while (wait(NULL) > 0 && way[0] == 'a') {}
		return access("a", F_OK) ? 43 : 0;
	} else if (!strcmp(way, "first")) {
		CHILD(_exit(42));
		CHILD(_exit(43));
		if (status(-1) == 43) return puts("second");
	} else if (!strcmp(way, "nohang")) {
		CHILD();
		usleep(1000);
		return waitpid(-1, NULL, WNOHANG) ? 0 : 43;
	} else if (!strcmp(way, "short")) {
		pid_t child = CHILD(write(up[1], "a", 1); write(up[1], "b", 1));
		return after(child, read(up[0], text, 2) == 1);
	} else if (!strcmp(way, "poll")) {
		pid_t child = CHILD(write(up[1], "a", 1));
		return after(child, poll(&(struct pollfd){up[0], POLLIN}, 1, 1) == 0);
	} else if (!strcmp(way, "broken")) {
		signal(SIGPIPE, SIG_IGN);
		pid_t child = CHILD();
		close(up[0]);
		return after(child, write(up[1], "a", 1) < 0);
	} else if (!strcmp(way, "name")) {
		pid_t child = CHILD(creat("a", 0600));
		return after(child, access("a", F_OK) == 0);
	} else if (!strcmp(way, "offset")) {
		pid_t child = CHILD(read(0, text, 1));
		return after(child, read(0, text, 1) == 0);
	} else if (!strcmp(way, "shared")) {
		volatile char *shared = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		pid_t child = CHILD(*shared = 1);
		return after(child, *shared);
	} else if (!strcmp(way, "background")) {
		return system("echo >f & /bin/true; test -f f") ? 43 : 0;
	} else if (!strcmp(way, "output")) {
		pid_t child = CHILD(write(1, "b", 1));
		return after(child, write(1, "a", 1) != 1);
	}
	return 0;
}
