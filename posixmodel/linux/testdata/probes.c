// Calls whose answers depend on the kernel's version or configuration, and others that are seldom made.
#include "show.h"
#include <linux/fs.h>
#include <sched.h>
#include <sys/time.h>
#include <utime.h>

static char block[4096];

static int file(const char *name) {
	int fd = open(name, O_RDWR | O_CREAT, 0644);
	write(fd, "0123456789", 10);
	return fd;
}

static void files(void) {
	int fd = file("f"), value = 0, only = open("f", O_PATH);
	struct statx x;
	struct stat st;
	SHOW(ioctl(fd, FS_IOC_GETFLAGS, &value)), SHOW(value), SHOW(ioctl(fd, FIGETBSZ, &value)), SHOW(value);
	for (int *flags = (int[]){FS_NODUMP_FL, FS_IMMUTABLE_FL, FS_SYNC_FL, 0}; *flags; flags++)
		SHOW(ioctl(fd, FS_IOC_SETFLAGS, flags));
	SHOW(ioctl(fd, FS_IOC_GETFLAGS, &value)), SHOW(value), SHOW(ioctl(1, FS_IOC_GETFLAGS, &value)), SHOW(ioctl(fd, 0x7701));
	SHOW(ioctl(open("/etc/passwd", O_RDONLY), FS_IOC_GETFLAGS, &value)), SHOW(value);
	SHOW(statx(fd, "", AT_EMPTY_PATH, 0x1000, &x)), SHOW(x.stx_mask & 0x1000), SHOW(x.stx_attributes_mask != 0), SHOW(x.stx_attributes);
	SHOW(statx(AT_FDCWD, ".", 0, 0, &x)), SHOW(x.stx_attributes);
	SHOW(syscall(SYS_statx, fd, NULL, AT_EMPTY_PATH, STATX_SIZE, &x)), SHOW(syscall(SYS_newfstatat, fd, NULL, &st, AT_EMPTY_PATH));
	SHOW(fchmod(only, 0600)), SHOW(fchown(only, -1, -1)), SHOW(futimens(only, NULL)), SHOW(flistxattr(only, block, 9));
	SHOW(syscall(452, fd, "", 0600, AT_EMPTY_PATH)), SHOW(syscall(452, fd, "", 0600, 1));
	SHOW(open("f", O_RDONLY | O_DIRECT) > 0), SHOW(open("/etc/passwd", O_RDONLY | O_NOATIME));
	SHOW(fcntl(fd, 1027, fd)), SHOW(fcntl(fd, 1027, 0)), SHOW(fcntl(fd, 1027, 99));

	struct { long value; int size, flags; } attribute = {(long)block, 3};
	SHOW(syscall(464, fd, "", AT_EMPTY_PATH, "user.a", &attribute, 16)), SHOW(syscall(463, AT_FDCWD, "f", 0, "user.a", &attribute, 16));
	SHOW(syscall(464, fd, "", AT_EMPTY_PATH, "user.a", &attribute, 16)), SHOW(syscall(465, AT_FDCWD, "f", 0, block, 16));
	SHOW(syscall(466, AT_FDCWD, "f", 0, "user.a")), SHOW(syscall(465, AT_FDCWD, "f", 1, block, 16));
	SHOW(fsetxattr(fd, "system.posix_acl_access", (int[]){2, 0x50001, -1, 0x40004, -1, 0x10020, -1}, 28, 0)), describe("f");

	SHOW(syscall(SYS_utime, "f", &(struct utimbuf){3, 4})), fstat(fd, &st), SHOW(st.st_atime * 10 + st.st_mtime);
	SHOW(syscall(SYS_utimes, "f", (struct timeval[]){{1, 2}, {3, 4}})), fstat(fd, &st), SHOW(st.st_mtim.tv_nsec);
	SHOW(syscall(SYS_futimesat, AT_FDCWD, "f", (struct timeval[]){{1, -1}, {3, 4}})), SHOW(syscall(SYS_utime, NULL, NULL));
	SHOW(syscall(SYS_getdents, open("sub", O_RDONLY), block, 256)), printf("%s %d\n", block + 66, block[71]);
	SHOW(readahead(fd, 0, 10)), SHOW(readahead(1, 0, 10)), SHOW(sync_file_range(fd, 1L << 62, 1L << 62, 0));
	struct file_handle handle = {0};
	SHOW(name_to_handle_at(AT_FDCWD, "f", &handle, &value, 0)), SHOW(handle.handle_bytes);

	struct iovec two = {"ab", 2};
	SHOW(pwritev2(fd, &two, 1, 1, 0)), SHOW(pwritev2(fd, &two, 1, 0, RWF_APPEND)), SHOW(pwritev2(fd, &two, 1, -1, RWF_DSYNC));
	SHOW(preadv2(fd, &(struct iovec){block, 99}, 1, 0, 0)), SHOW(lseek(fd, 0, SEEK_CUR));
	SHOW(syscall(437, AT_FDCWD, "g", (long[]){O_CREAT | O_WRONLY, 0600, 0}, 24) > 0), SHOW(syscall(437, AT_FDCWD, "g", (long[]){0, 0600, 0}, 24));
}

static void process(void) {
	long attributes[7];
	SHOW(getauxval(AT_SYSINFO_EHDR) != 0), SHOW(memcmp((void *)getauxval(AT_SYSINFO_EHDR), "\177ELF", 4));
	SHOW(prctl(0x53564d41, 0, mmap(0, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096, "n"));
	SHOW(prctl(0x41555856, attributes, 8, 0, 0)); // PR_GET_AUXV
	SHOW(prctl(PR_GET_SECCOMP)), SHOW(prctl(PR_SET_DUMPABLE, 2)), SHOW(prctl(PR_SET_PTRACER, 0));
	SHOW(syscall(444, 0, 0, 1)), SHOW(syscall(999)), SHOW(syscall(-1)), SHOW(syscall(SYS_getrandom, block, 4, 6));
	SHOW(syscall(SYS_capset, 0, 0)), SHOW(syscall(SYS_capset, (int[]){0x20080522, 0}, (int[6]){0})), SHOW(syscall(SYS_capset, (int[]){0x20080522, 0}, (int[6]){1, 1}));
	SHOW(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0})), SHOW(sched_getscheduler(0));
	SHOW(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1})), SHOW(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){1}));
	SHOW(syscall(SYS_sched_getattr, 0, attributes, sizeof attributes, 0)), SHOW(attributes[0]);
	for (int *command = (int[]){8, 16, 8, 3, 0, -1}; *command >= 0; command++) SHOW(syscall(SYS_membarrier, *command, 0));
	SHOW(syscall(SYS_get_mempolicy, 0, 0, 0, 0, 0)), SHOW(syscall(SYS_sched_setaffinity, 0, 1, "")), SHOW(syscall(SYS_ioprio_get, 1, 99));

	int child = fork();
	if (!child) pause();
	int fd = syscall(434, child, 0);
	siginfo_t info;
	SHOW(fcntl(fd, F_GETFD)), SHOW(poll(&(struct pollfd){fd, POLLIN}, 1, 0)), SHOW(syscall(424, fd, SIGKILL, 0, 0));
	SHOW(poll(&(struct pollfd){fd, POLLIN}, 1, -1)), SHOW(waitid(3, fd, &info, WEXITED)), SHOW(info.si_status);
	SHOW(syscall(424, fd, 0, 0, 0)), SHOW(syscall(434, child, 0));
	if (!syscall(SYS_clone, CLONE_PIDFD | SIGCHLD, 0, &fd)) _exit(5);
	SHOW(waitid(3, fd, &info, WEXITED)), SHOW(info.si_status);
}

static void sockets(void) {
	int local = socket(AF_UNIX, SOCK_DGRAM, 0), stream = socket(AF_INET, SOCK_STREAM, 0), ends[2], value = 1;
	SHOW(send(local, "a", 1, 0)), SHOW(send(socket(AF_INET, SOCK_DGRAM, 0), "a", 1, 0)), SHOW(send(stream, "a", 1, MSG_NOSIGNAL));
	SHOW(setsockopt(stream, SOL_SOCKET, SO_REUSEADDR, &value, 4)), SHOW(setsockopt(stream, SOL_SOCKET, SO_REUSEADDR, &value, 1));
	SHOW(getsockopt(local, SOL_SOCKET, SO_TYPE, &value, &(socklen_t){4})), SHOW(value);
	SHOW(socket(AF_INET6, SOCK_DGRAM, 0) > 0), SHOW(socket(AF_NETLINK, SOCK_RAW, 0) > 0);
	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	SHOW(sendto(ends[0], "a", 1, 0, (void *)&(struct sockaddr_un){AF_UNIX, "f"}, sizeof(struct sockaddr_un)));
	write(ends[0], "a", 1), close(ends[1]), SHOW(read(ends[0], block, 1)), SHOW(read(ends[0], block, 1));
}

int main(void) { files(), process(), sockets(); }
