#include "show.h"
#include <sys/file.h>

static int lock(int fd, int command, int type, long start, long size) {
	return fcntl(fd, command, &(struct flock){.l_type = type, .l_start = start, .l_len = size});
}

// holder prints what keeps a description of its own from writing from start on.
static void holder(int fd, long start) {
	struct flock found = {.l_type = F_WRLCK, .l_start = start};
	fcntl(fd, F_OFD_GETLK, &found);
	printf("type %d at %ld for %ld by %d\n", found.l_type, found.l_start, found.l_len, found.l_pid);
}

static int ended(void) {
	int status;
	wait(&status);
	return WEXITSTATUS(status);
}

int main(void) {
	int fd = open("data", O_RDWR), other = open("data", O_RDWR), reader = open("data", O_RDONLY), ends[2];
	unsigned state = 1;
	for (int step = 0; step < 60; step++) {
		int type = rand_r(&state) % 3, start = rand_r(&state) % 20, size = rand_r(&state) % 12 - 3;
		SHOW(lock(fd, F_SETLK, type, start, size)), holder(other, rand_r(&state) % 20);
	}
	SHOW(lock(reader, F_SETLK, F_WRLCK, 0, 0)), SHOW(lock(fd, F_SETLK, 9, 0, 0)), SHOW(lock(fd, F_SETLK, F_RDLCK, -1UL >> 1, 2));
	close(reader), holder(other, 0);

	SHOW(lock(fd, F_OFD_SETLK, F_WRLCK, 0, 5)), SHOW(lock(other, F_OFD_SETLK, F_RDLCK, 4, 1)), SHOW(lock(fd, F_SETLK, F_RDLCK, 4, 1));
	int copy = dup(fd);
	close(fd), holder(other, 0), close(copy), holder(other, 0);

	fd = open("data", O_RDWR);
	lock(fd, F_SETLK, F_WRLCK, 0, 1), fflush(stdout);
	if (!fork()) _exit(lock(fd, F_SETLK, F_RDLCK, 0, 0) ? errno : 0);
	SHOW(ended());

	// Each waits for the other's byte. Whichever comes second is refused.
	pipe(ends);
	if (!fork()) lock(fd, F_SETLK, F_WRLCK, 1, 1), write(ends[1], "", 1), _exit(lock(fd, F_SETLKW, F_WRLCK, 0, 1) ? errno : 0);
	read(ends[0], &state, 1);
	int refused = lock(fd, F_SETLKW, F_WRLCK, 1, 1) ? errno : 0;
	lock(fd, F_SETLK, F_UNLCK, 0, 0), SHOW(refused + ended());

	SHOW(flock(fd, LOCK_EX)), SHOW(flock(other, LOCK_SH | LOCK_NB));
	if (!fork()) _exit(flock(other, LOCK_SH));
	usleep(1000), flock(fd, LOCK_UN), SHOW(ended()), SHOW(flock(fd, LOCK_EX | LOCK_NB));
}
