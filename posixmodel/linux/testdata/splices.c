#include "show.h"
#include <sys/sendfile.h>

static char block[100000] __attribute__((aligned(4096))) = "abcdefghijklmnopqrstuvwxyz";

static int held(int fd) {
	int count;
	ioctl(fd, FIONREAD, &count);
	return count;
}

int main(void) {
	int fd = open("big", O_RDWR | O_CREAT, 0600), copy = creat("copy", 0600), a[2], b[2], pair[2];
	loff_t at = 3;
	setbuf(stdout, NULL), write(fd, block, sizeof block), pipe(a), pipe(b), socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
	SHOW(splice(0, NULL, a[1], NULL, 4, 0)), SHOW(splice(fd, &at, a[1], NULL, 5, 0)), SHOW(at), SHOW(splice(fd, NULL, a[1], NULL, 5, 0));
	SHOW(tee(a[0], b[1], 7, 0)), SHOW(tee(a[0], 1, 99, 0)), SHOW(splice(b[0], NULL, 1, NULL, 99, 0)), SHOW(held(a[0]));
	SHOW(splice(a[0], NULL, copy, &at, 2, 0)), SHOW(splice(a[0], NULL, pair[0], NULL, 99, 0)), SHOW(splice(pair[1], NULL, 1, NULL, 99, 0));
	SHOW(splice(a[0], NULL, b[1], NULL, 1, SPLICE_F_NONBLOCK)), SHOW(splice(a[0], &at, fd, NULL, 1, 0)), SHOW(splice(fd, NULL, fd, NULL, 1, 0));
	SHOW(splice(a[0], NULL, a[1], NULL, 1, 0)), SHOW(splice(a[1], NULL, fd, NULL, 1, 0)), SHOW(splice(99, NULL, 99, NULL, 0, 0));
	SHOW(splice(a[0], NULL, open("big", O_WRONLY | O_APPEND), NULL, 1, 0)), SHOW(tee(fd, a[1], 1, 0));
	SHOW(splice(open(".", O_RDONLY), NULL, a[1], NULL, 1, 0)), SHOW(splice(open("/dev/null", O_RDONLY), NULL, a[1], NULL, 1, 0));
	SHOW(sendfile(fd, a[0], NULL, 1)), SHOW(sendfile(a[1], fd, &at, 3)), SHOW(splice(a[0], NULL, open("/dev/null", O_WRONLY), NULL, 99, 0));

	SHOW(splice(fd, &at, a[1], NULL, sizeof block, 0)), SHOW(splice(fd, &at, a[1], NULL, 1, SPLICE_F_NONBLOCK));
	SHOW(vmsplice(a[0], &(struct iovec){block, sizeof block}, 1, 0)), SHOW(vmsplice(fd, &(struct iovec){block, 1}, 1, 0));
	SHOW(vmsplice(a[1], (struct iovec[]){{block, 2}, {block + 5, 90000}}, 2, 0)), SHOW(splice(a[0], NULL, copy, NULL, sizeof block, 0));
	SHOW(vmsplice(1, &(struct iovec){"lent\n", 5}, 1, 0));

	// A pipe is full when its pages are used, however little they hold.
	fcntl(a[0], F_SETFL, O_NONBLOCK), fcntl(a[1], F_SETFL, O_NONBLOCK);
	unsigned state = 1;
	for (int step = 0; step < 200; step++) {
		int size = 1 + rand_r(&state) % (step % 8 ? 5000 : 30000);
		printf("%ld ", rand_r(&state) % 3 ? write(a[1], block, size) : read(a[0], block, size));
	}

	if (!fork()) usleep(1000), _exit(write(b[1], "late\n", 5));
	close(b[1]), SHOW(splice(b[0], NULL, 1, NULL, 99, 0)), SHOW(splice(b[0], NULL, 1, NULL, 99, 0));
	signal(SIGPIPE, SIG_IGN), close(a[0]), SHOW(splice(fd, &at, a[1], NULL, 1, 0));
}
