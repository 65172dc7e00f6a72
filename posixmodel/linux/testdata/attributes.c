#include "show.h"
#include <sys/vfs.h>
#include <termios.h>

static char text[4096];

static void show_link(const char *name) {
	memset(text, 0, sizeof text);
	if (readlink(name, text, sizeof text) > 0 && strncmp(text, "pipe:", 5) != 0)
		printf("%s -> %s\n", name, text);
}

static void show_file(const char *name) {
	int fd = open(name, O_RDONLY);
	long size = show(name, read(fd, text, sizeof text));
	fwrite(text, 1, size < 0 ? 0 : size, stdout);
	close(fd);
}

static void list(const char *name) {
	DIR *dir = opendir(name);
	for (struct dirent *e; dir && (e = readdir(dir));)
		printf("%s ", e->d_name);
	puts("");
	closedir(dir);
}

static void extended(void) {
	SHOW(getxattr("data", "user.a", text, 9));
	SHOW(setxattr("data", "user.a", "one", 3, XATTR_REPLACE));
	SHOW(setxattr("sub/link", "user.a", "one", 3, 0));
	SHOW(setxattr("data", "user.a", "two", 3, XATTR_CREATE));
	SHOW(lsetxattr("sub/link", "user.a", "one", 3, 0));
	SHOW(setxattr("data", "trusted.a", "one", 3, 0));
	SHOW(setxattr("data", "other.a", "one", 3, 0));
	SHOW(setxattr("data", "", "one", 3, 0));
	SHOW(setxattr("/usr", "user.a", "one", 3, 0));
	SHOW(getxattr("data", "user.a", text, 0));
	SHOW(getxattr("data", "user.a", text, 2));
	SHOW(fgetxattr(open("data", O_RDONLY), "user.a", text, 9));
	SHOW(getxattr("data", "system.posix_acl_access", text, 99));
	SHOW(listxattr("data", text, sizeof text));
	SHOW(removexattr("data", "user.a"));
	SHOW(removexattr("data", "user.a"));
	SHOW(setxattr("data", "security.selinux", "x", 1, 0));
	SHOW(setxattr("data", "security.other", "x", 1, 0));
}

static void nameless(void) {
	int fd = SHOW(open(".", O_TMPFILE | O_RDWR, 0666));
	SHOW(write(fd, "kept", 4));
	sprintf(text, "/proc/self/fd/%d", fd);
	SHOW(linkat(AT_FDCWD, text, AT_FDCWD, "named", AT_SYMLINK_FOLLOW));
	describe("named");
	sprintf(text, "/proc/self/fd/%d", open(".", O_TMPFILE | O_RDWR | O_EXCL, 0666));
	SHOW(linkat(AT_FDCWD, text, AT_FDCWD, "never", AT_SYMLINK_FOLLOW));
	SHOW(open(".", O_TMPFILE | O_RDONLY, 0666));
	SHOW(open("data", O_TMPFILE | O_RDWR, 0666));
	SHOW(open("/usr", O_TMPFILE | O_RDWR, 0666));
	off_t from = 1;
	int copy = creat("copy", 0600);
	SHOW(copy_file_range(fd, &from, copy, 0, 99, 0));
	SHOW(copy_file_range(0, 0, copy, 0, 99, 0));
	SHOW(fallocate(copy, 0, 2, 8));
	SHOW(renameat2(AT_FDCWD, "named", AT_FDCWD, "sub", RENAME_EXCHANGE));
	SHOW(renameat2(AT_FDCWD, "named", AT_FDCWD, "missing", RENAME_EXCHANGE));
	SHOW(renameat2(AT_FDCWD, "named", AT_FDCWD, "named/link", RENAME_EXCHANGE));
	SHOW(mknod("whiteout", S_IFCHR | 0600, 0));
	SHOW(mknod("device", S_IFCHR | 0600, 0x103));
}

static void own_files(void) {
	struct stat st;
	struct statfs fs;
	const char *links[] = {"/proc/self", "/proc/self/exe", "/proc/self/cwd", "/dev/fd/0", "/dev/fd/1", "/dev/fd/5", "/proc/mounts"};
	for (int i = 0; i < sizeof links / sizeof *links; i++)
		show_link(links[i]);
	show_file("/proc/self/cmdline");
	show_file("/proc/self/environ");
	show_file("/proc/thread-self/comm");
	show_file("/proc/filesystems");
	show_file("/proc/self/cwd/data");
	list("/");
	list("/dev");
	list("/proc/self/fd");
	describe("/");
	describe("/dev");
	describe("/tmp");
	SHOW(stat("data", &st) ?: st.st_ino);
	SHOW(fstat(1, &st) ?: st.st_mode);
	SHOW(st.st_blksize);
	SHOW(fstatfs(1, &fs) ?: fs.f_type);
	SHOW(fcntl(1, F_GETFL));
	SHOW(access("/sys", F_OK));
}

static void terminal(void) {
	struct termios settings;
	struct winsize size = {24, 80};
	SHOW(ioctl(1, TIOCSWINSZ, &size));
	SHOW(ioctl(1, TIOCGWINSZ, &size) ?: size.ws_col);
	SHOW(tcgetpgrp(1));
	SHOW(ttyname(1) != 0);
	SHOW(read(0, text, sizeof text));
	if (SHOW(tcgetattr(1, &settings)) != 0)
		return;
	printf("%x %x %x %x %x\n", settings.c_iflag, settings.c_oflag, settings.c_cflag, settings.c_lflag, settings.c_cc[VERASE]);
	settings.c_oflag |= OPOST;
	SHOW(tcsetattr(1, TCSADRAIN, &settings));
}

int main(int argc, char **argv) {
	if (argc > 1) {
		extended();
		return 0;
	}
	nameless();
	own_files();
	terminal();
}
