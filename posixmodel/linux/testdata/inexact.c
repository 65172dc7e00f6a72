// The argument picks a call that the model cannot be sure to answer as a real machine would.
#include "show.h"
#include <netinet/in.h>
#include <pwd.h>
#include <sys/inotify.h>
#include <syslog.h>

int main(int argc, char **argv) {
	static char block[1 << 17];
	int fd = open("data", O_RDWR), ends[2];
	struct sockaddr_in loopback = {AF_INET, htons(9), {htonl(INADDR_LOOPBACK)}};
	struct sockaddr_in6 loopback6 = {AF_INET6, htons(9), 0, IN6ADDR_LOOPBACK_INIT};
	struct sockaddr_un local = {AF_UNIX, "socket"}, log = {AF_UNIX, "/dev/log"};
	struct iovec byte = {block, 1};
#define ON(name) if (!strcmp(argv[1], name))
	ON("connect") SHOW(connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&loopback, sizeof loopback));
	ON("connect6") {
		int six = socket(AF_INET6, SOCK_STREAM, 0);
		six < 0 ? connect(socket(AF_INET, SOCK_DGRAM, 0), (void *)&loopback, sizeof loopback) : connect(six, (void *)&loopback6, sizeof loopback6);
	}
	ON("sendmsg") SHOW(sendmsg(socket(AF_UNIX, SOCK_DGRAM, 0), &(struct msghdr){&local, sizeof local, &byte, 1}, 0));
	ON("log") SHOW(connect(socket(AF_UNIX, SOCK_DGRAM, 0), (void *)&log, sizeof log));
	ON("option") socketpair(AF_UNIX, SOCK_STREAM, 0, ends), setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &fd, sizeof fd);
	ON("buffer") socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), write(ends[0], block, sizeof block);
	ON("alias") mmap(0, 1, PROT_READ, MAP_SHARED, fd, 0), mmap(0, 1, PROT_WRITE, MAP_SHARED, fd, 0);
	ON("lent") pipe(ends), vmsplice(ends[1], &byte, 1, 0), block[0]++, read(ends[0], block, 1);
	ON("request") ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCGIFCONF, block);
	ON("cpuid") syscall(SYS_arch_prctl, 0x1011, 0);
	ON("limit") setrlimit(RLIMIT_DATA, &(struct rlimit){1 << 20, 1 << 20});
	ON("watch") inotify_add_watch(inotify_init(), "data", IN_OPEN);
	ON("acl") fsetxattr(memfd_create("", 0), "system.posix_acl_access", "\2\0\0\0", 4, 0);
	ON("year") futimens(fd, (struct timespec[]){{1L << 40}, {1L << 40}});
	ON("resolve") syscall(437, AT_FDCWD, "data", (long[]){0, 0, 8}, 24);
	ON("lock") mlock(block, sizeof block);
	ON("owner") fchown(fd, 0, 0);
	ON("free") madvise(mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, MADV_FREE);
	ON("affinity") syscall(SYS_sched_setaffinity, 0, 1, "\x80");
	ON("much") write(open("/dev/null", O_WRONLY), mmap(0, 300 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 300 << 20);
	ON("libc") getpwuid(0), syslog(LOG_INFO, "text"), isatty(0), isatty(fd);
	return 0;
}
