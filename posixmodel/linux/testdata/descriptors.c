#include "show.h"

int main(void) {
	char a[16] = "", b[16] = "";
	struct stat st;
	int count;
	for (int fd = 0; fd < 3; fd++) {
		fstat(fd, &st);
		printf("%o %ld %ld %d\n", st.st_mode, st.st_size, st.st_blksize, st.st_uid);
		SHOW(fcntl(fd, F_GETFL));
		SHOW(lseek(fd, 0, SEEK_CUR));
		SHOW(isatty(fd));
		SHOW(posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL));
		SHOW(fsync(fd));
		SHOW(sync_file_range(fd, 0, 0, 2)), SHOW(sync_file_range(fd, 0, 0, 8)), SHOW(sync_file_range(fd, -1, 0, 0));
		struct pollfd p = {fd, POLLIN | POLLOUT};
		SHOW(poll(&p, 1, 0));
		SHOW(p.revents);
	}
	SHOW(read(0, a, 3));
	SHOW(pread(0, b, 4, 5));
	SHOW(ioctl(0, FIONREAD, &count));
	SHOW(count);
	printf("%s|%s\n", a, b);
	SHOW(read(0, NOWHERE, 1));
	SHOW(read(0, a, -1));
	SHOW(readv(0, (struct iovec[]){{a, 2}, {b, 0}, {b, 9}}, 3));
	printf("%s|%s\n", a, b);
	SHOW(readv(0, NOWHERE, 1));
	SHOW(readv(0, NULL, 2000));
	SHOW(write(0, "x", 1));
	SHOW(read(1, a, 1));
	SHOW(pwrite(1, a, 1, 0));
	SHOW(write(1, NOWHERE, 1));
	SHOW(write(1, NOWHERE, 0));
	SHOW(writev(2, (struct iovec[]){{"to ", 3}, {"stderr\n", 7}}, 2));
	SHOW(write(open("/dev/stderr", O_WRONLY), "by name\n", 8));
	SHOW(read(open("/dev/stdin", O_RDONLY), a, 4));
	SHOW(close_range(3, ~0U, 0));

	int fd = SHOW(open("new", O_RDWR | O_CREAT | O_CLOEXEC, 0666)), copy = SHOW(dup(fd));
	SHOW(fcntl(fd, F_GETFD));
	SHOW(fcntl(copy, F_GETFD));
	SHOW(fcntl(fd, F_GETFL));
	SHOW(write(fd, "hello", 5));
	SHOW(lseek(copy, 0, SEEK_CUR));
	SHOW(lseek(copy, -9, SEEK_END));
	SHOW(lseek(copy, 0, 17));
	SHOW(lseek(copy, 5, SEEK_DATA));
	SHOW(lseek(copy, 9000, SEEK_SET));
	SHOW(write(fd, "far", 3));
	describe("new");
	SHOW(ftruncate(fd, 3));
	SHOW(ftruncate(fd, 6));
	SHOW(ftruncate(fd, -1));
	SHOW(ftruncate(0, 0));
	SHOW(fcntl(copy, F_SETFL, O_APPEND));
	SHOW(fcntl(fd, F_GETFL));
	SHOW(pwrite(fd, "end", 3, 0));
	SHOW(dup2(fd, fd));
	SHOW(dup3(fd, fd, 0));
	SHOW(dup2(fd, 1024));
	SHOW(dup2(99, 5));
	SHOW(dup3(fd, 20, O_CLOEXEC));
	SHOW(fcntl(fd, F_DUPFD, 20));
	SHOW(fcntl(fd, F_DUPFD, 5000));
	SHOW(close(fd));
	SHOW(close(fd));
	SHOW(close(-1));
	SHOW(write(20, "!", 1));

	fd = SHOW(open("data", O_PATH));
	SHOW(read(fd, a, 1));
	SHOW(fstat(fd, &st));
	SHOW(fcntl(fd, F_GETFL));
	SHOW(read(open(".", O_RDONLY), a, 1));
	SHOW(read(open("/dev/null", O_RDONLY), a, 4));
	SHOW(read(open("/dev/zero", O_RDONLY), a, 4));
	SHOW(read(open("/dev/urandom", O_RDONLY), a, 7));
	SHOW(write(open("/dev/null", O_WRONLY | O_CREAT | O_TRUNC, 0666), a, 4));
	SHOW(write(open("/dev/full", O_WRONLY), a, 4));

	struct sockaddr_un address = {AF_UNIX, "missing"};
	socklen_t size = sizeof address;
	fd = SHOW(socket(AF_UNIX, SOCK_STREAM, 0));
	SHOW(connect(fd, (void *)&address, size));
	SHOW(getpeername(fd, (void *)&address, &size));
	SHOW(getpeername(0, (void *)&address, &size));

	fd = SHOW(creat("big", 0600));
	signal(SIGXFSZ, SIG_IGN);
	SHOW(ftruncate(fd, 1L << 40));
	SHOW(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4}));
	SHOW(write(fd, "123456", 6));
	SHOW(write(fd, "7", 1));
	for (count = 0; dup(0) >= 0; count++)
		continue;
	SHOW(count);
	SHOW(open("data", O_RDONLY));
}
