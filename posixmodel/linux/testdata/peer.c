// peer FAMILY KIND ROLE talks to the peer, and shows what each call returns.
#include "show.h"
#include <arpa/inet.h>
#include <netdb.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <syslog.h>

static struct sockaddr_storage address, other;
static socklen_t size, other_size;
static int kind, one = 1;

static void choose(char family) {
	struct sockaddr_in *four = (void *)&address;
	struct sockaddr_in6 *six = (void *)&address;
	struct sockaddr_un *local = (void *)&address;
	struct addrinfo hints = {.ai_flags = AI_PASSIVE, .ai_socktype = kind}, *found;
	switch (family) {
	case 'g': getaddrinfo(NULL, "8080", &hints, &found), memcpy(&address, found->ai_addr, size = found->ai_addrlen), syslog(LOG_INFO, "up"); break;
	case '4': *four = (struct sockaddr_in){AF_INET, htons(8080), {htonl(INADDR_LOOPBACK)}}, size = sizeof *four; break;
	case 'o': *four = (struct sockaddr_in){AF_INET, htons(8080), {inet_addr("192.0.2.7")}}, size = sizeof *four; break;
	case '0': *four = (struct sockaddr_in){AF_INET, htons(8080)}, size = sizeof *four; break;
	case '6': *six = (struct sockaddr_in6){AF_INET6, htons(8080), 0, IN6ADDR_LOOPBACK_INIT}, size = sizeof *six; break;
	case ':': *six = (struct sockaddr_in6){AF_INET6, htons(8080)}, size = sizeof *six; break;
	case 'u': *local = (struct sockaddr_un){AF_UNIX, "sub/socket"}, size = sizeof *local; break;
	case 't': *four = (struct sockaddr_in){AF_INET, htons(61000)}, size = sizeof *four; break; // the peer's own
	case '@': *local = (struct sockaddr_un){AF_UNIX, "@file"}, size = sizeof *local; break;
	case 'p': *local = (struct sockaddr_un){AF_UNIX, "\0padded"}, size = sizeof *local; break;
	case 'a': *local = (struct sockaddr_un){AF_UNIX, "\0name"}, size = offsetof(struct sockaddr_un, sun_path) + 5; break;
	}
}

static void *room(void) { return other_size = sizeof other, &other; }

static void show_other(void) {
	for (int i = 0; i < other_size; i++) printf("%02x", ((unsigned char *)&other)[i]);
	puts("");
}

static void show_events(int fd) {
	struct pollfd request = {fd, POLLIN | POLLOUT | 0x2000};
	SHOW(poll(&request, 1, 0)), SHOW(request.revents);
}

static void *converse(void *descriptor) {
	int fd = (long)descriptor, count;
	char text[64] = "";
	struct stat status;
	show_events(fd);
	SHOW(fstat(fd, &status)), SHOW(status.st_mode), SHOW(status.st_size);
	SHOW(ioctl(fd, FIONREAD, &count)), SHOW(count);
	SHOW(recv(fd, text, 3, MSG_PEEK)), puts(text);
	SHOW(recvfrom(fd, text, 5, 0, room(), &other_size)), puts(text), show_other();
	if (kind == SOCK_DGRAM) {
		show_events(fd), SHOW(recv(fd, text, 5, MSG_DONTWAIT));
		SHOW(sendto(fd, text, 5, 0, (void *)&other, other_size)), SHOW(sendto(fd, "!", 1, 0, (void *)&other, other_size));
		return NULL;
	}
	struct msghdr message = {.msg_iov = &(struct iovec){text, 2}, .msg_iovlen = 1};
	SHOW(recvmsg(fd, &message, 0)), SHOW(message.msg_flags), SHOW(sendmsg(fd, &message, 0));
	SHOW(recv(fd, text, sizeof text, MSG_WAITALL)), puts(text), SHOW(read(fd, text, 1));
	SHOW(getpeername(fd, room(), &other_size)), show_other();
	struct ucred user;
	if (address.ss_family == AF_UNIX && !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &user, &(socklen_t){sizeof user})) SHOW(user.pid), SHOW(user.uid);
	SHOW(write(fd, text, 4)), SHOW(sendfile(fd, open("data", O_RDONLY), NULL, 100));
	SHOW(shutdown(fd, SHUT_WR)), show_events(fd), SHOW(send(fd, "late", 4, MSG_NOSIGNAL));
	return NULL;
}

static void be_client(int fd, int waits) {
	if (!waits) fcntl(fd, F_SETFL, O_NONBLOCK);
	if (address.ss_family == AF_UNIX && kind == SOCK_DGRAM) { // with no name, it gets no answer
		SHOW(connect(fd, (void *)&address, size)), SHOW(send(fd, "hello", 5, 0)), show_events(fd);
		return;
	}
	SHOW(connect(fd, (void *)&address, size));
	SHOW(send(fd, "hello", 5, 0));
	converse((void *)(long)fd);
}

static void await(int fd, char role) {
	fd_set set = {};
	static int events;
	FD_SET(fd, &set);
	if (role == 'e' && !events) epoll_ctl(events = epoll_create1(0), EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN | EPOLLET});
	if (role == 'e') while (epoll_wait(events, &(struct epoll_event){}, 1, 60000) < 1);
	if (role == 'p') poll(&(struct pollfd){fd, POLLIN}, 1, -1);
	if (role == 'b') while (poll(&(struct pollfd){fd, POLLIN}, 1, 0) < 1) putchar('.');
	if (role == 'z') while (poll(&(struct pollfd){fd, POLLIN}, 1, 0) < 1) sleep(60);
	if (role == 's') select(fd + 1, &set, NULL, NULL, NULL);
}

static void *converse_late(void *descriptor) { return usleep(20000), converse(descriptor); }

int main(int argc, char **argv) {
	char role = argv[3][0];
	kind = argv[2][0] == 's' ? SOCK_STREAM : argv[2][0] == 'd' ? SOCK_DGRAM : SOCK_SEQPACKET;
	setbuf(stdout, NULL), choose(argv[1][0]);
	int fd = SHOW(socket(address.ss_family, kind, 0));
	show_events(fd);
	if (role == 'c' || role == 'n') return be_client(fd, role == 'c'), 0;
	SHOW(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &one, sizeof one)), SHOW(accept(fd, NULL, NULL));
	SHOW(bind(fd, (void *)&address, size)), SHOW(listen(fd, 4));
	SHOW(bind(socket(address.ss_family, kind, 0), (void *)&address, size));
	SHOW(getsockname(fd, room(), &other_size)), show_other();
	int spare[] = {socket(AF_INET, SOCK_STREAM, 0), socket(AF_INET, SOCK_STREAM, 0)};
	SHOW(listen(spare[0], 1)), SHOW(listen(spare[1], 1)); // each gets a port of its own
	while (kind == SOCK_DGRAM) await(fd, role), recv(fd, NULL, 0, MSG_PEEK), converse((void *)(long)fd);
	for (;;) {
		await(fd, role);
		long client = accept(fd, room(), &other_size);
		pthread_t thread;
		show_other(), SHOW(getsockname(client, room(), &other_size)), show_other();
		if (role == 't') pthread_create(&thread, NULL, converse_late, (void *)client);
		else if (role != 'f') converse((void *)client), close(client);
		else if (fork() == 0) converse_late((void *)client), exit(0);
		else close(client);
	}
}
