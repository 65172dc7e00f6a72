#include "show.h"
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/timerfd.h>

static char block[300000];
static int ends[2];

static int events(int fd) {
	struct pollfd request = {fd, POLLIN | POLLOUT | POLLRDHUP};
	poll(&request, 1, 0);
	return request.revents;
}

static long drain(int fd) {
	long total = 0;
	for (long count; (count = read(fd, block, 5000)) > 0;) total += count;
	return total;
}

static void pipes(void) {
	SHOW(pipe(NOWHERE)), SHOW(pipe2(ends, O_NONBLOCK)), SHOW(ends[1]), SHOW(fcntl(ends[1], F_GETFL));
	SHOW(read(ends[0], block, 1)), SHOW(read(ends[0], block, 0)), SHOW(read(ends[1], block, 1)), SHOW(lseek(ends[0], 0, SEEK_CUR));
	SHOW(events(ends[0])), SHOW(events(ends[1]));
	SHOW(write(ends[1], block, sizeof block)), SHOW(write(ends[1], block, 1)), SHOW(events(ends[1]));
	SHOW(fcntl(ends[0], F_SETPIPE_SZ, 4096)), SHOW(fcntl(ends[0], F_SETPIPE_SZ, 70000)), SHOW(drain(ends[0]));
	SHOW(sendfile(ends[1], 0, NULL, 6)), SHOW(lseek(0, 0, SEEK_CUR));
	close(ends[1]), SHOW(events(ends[0])), SHOW(drain(ends[0])), SHOW(events(ends[0])), close(ends[0]);

	pipe(ends);
	if (!fork()) _exit(writev(ends[1], (struct iovec[]){{block, 100001}, {block, 199999}}, 2) != sizeof block);
	close(ends[1]), SHOW(drain(ends[0])), close(ends[0]), wait(ends), SHOW(ends[0]);

	mkfifo("fifo", 0600);
	SHOW(open("fifo", O_WRONLY | O_NONBLOCK));
	int fd = SHOW(open("fifo", O_RDONLY | O_NONBLOCK));
	SHOW(events(fd)), SHOW(read(fd, block, 1)), close(fd);
	if (!fork()) _exit(write(open("fifo", O_WRONLY), "named", 5));
	SHOW(drain(open("fifo", O_RDONLY))), wait(NULL), unlink("fifo");
}

static void sockets(void) {
	for (int *type = (int[]){SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET, 0}; *type; type++) {
		SHOW(socketpair(AF_UNIX, *type, 0, ends));
		SHOW(send(ends[0], "one", 3, 0)), SHOW(write(ends[0], "three", 5));
		SHOW(recv(ends[1], block, 2, MSG_PEEK)), SHOW(read(ends[1], block, 2)), SHOW(read(ends[1], block, 99));
		struct msghdr message = {.msg_iov = &(struct iovec){block, 4}, .msg_iovlen = 1};
		SHOW(sendmsg(ends[1], &message, 0)), message.msg_iov->iov_len = 3;
		SHOW(recvmsg(ends[0], &message, 0)), SHOW(message.msg_flags), SHOW(recv(ends[0], block, 9, MSG_DONTWAIT));
		SHOW(recv(ends[1], block, 1, MSG_DONTWAIT)), SHOW(events(ends[1]));
		if (*type != SOCK_DGRAM)
			SHOW(shutdown(ends[0], SHUT_WR)), SHOW(events(ends[1])), SHOW(read(ends[1], block, 1));
		close(ends[0]), SHOW(events(ends[1])), SHOW(send(ends[1], "x", 1, MSG_NOSIGNAL)), close(ends[1]);
	}
}

static void waits(void) {
	uint64_t count = 2;
	int counter = eventfd(1, EFD_NONBLOCK), set = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
	struct epoll_event found[4] = {0};
	pipe(ends);
	SHOW(epoll_ctl(set, EPOLL_CTL_ADD, counter, &(struct epoll_event){EPOLLIN | EPOLLET, {.u64 = 11}}));
	SHOW(epoll_ctl(set, EPOLL_CTL_ADD, counter, found)), SHOW(epoll_ctl(set, EPOLL_CTL_ADD, 0, found));
	SHOW(epoll_ctl(set, EPOLL_CTL_DEL, timer, NULL));
	SHOW(epoll_wait(set, found, 4, -1)), SHOW(found->data.u64), SHOW(epoll_wait(set, found, 4, 1));
	SHOW(write(counter, &count, 8)), SHOW(epoll_wait(set, found, 4, 0));
	SHOW(read(counter, &count, 8)), SHOW(count), SHOW(read(counter, &count, 8));
	epoll_ctl(set, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN | EPOLLONESHOT, {.u64 = 12}});
	timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, 2000000}}, NULL);
	SHOW(epoll_wait(set, found, 4, -1)), SHOW(found->data.u64), SHOW(epoll_wait(set, found, 4, 0));
	SHOW(read(timer, &count, 8)), SHOW(count);

	fd_set readable = {};
	struct timeval limit = {0, 1000};
	FD_SET(ends[0], &readable);
	SHOW(select(64, &readable, NULL, NULL, &limit)), SHOW(FD_ISSET(ends[0], &readable)), SHOW(limit.tv_usec);
	if (!fork()) usleep(1000), _exit(write(ends[1], "x", 1));
	FD_SET(ends[0], &readable), FD_SET(counter, &readable);
	SHOW(pselect(64, &readable, NULL, NULL, NULL, &(sigset_t){})), SHOW(*(long *)&readable);
	FD_SET(60, &readable), SHOW(select(64, &readable, NULL, NULL, NULL));
}

int main(void) { pipes(), sockets(), waits(); }
