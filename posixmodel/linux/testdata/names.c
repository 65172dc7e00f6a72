#include "show.h"

static void list(const char *name) {
	DIR *dir = opendir(name);
	for (struct dirent *e; (e = readdir(dir));)
		printf("%s:%d ", e->d_name, e->d_type);
	puts("");
	closedir(dir);
}

// Each of these meets each call that takes a name.
static const char *names[] = {
	"", ".", "..", "/", "data", "data/", "data/x", "data/.", "dir", "dir/", "dir/.", "dir/..", "dir//inner", "empty",
	"empty/", "link", "link/", "dirlink", "dirlink/", "dirlink/inner", "dangling", "dangling/", "loop", "free", "free/",
	"free/x", "locked/x", "sealed/x", "sealed/kept", "writeonly", "/usr", "/usr/free", "/etc/passwd", "/etc/shadow",
	"/free", "/dev/null",
};

static void build(void) {
	mkdir("dir", 0777), mkdir("empty", 0777), mkdir("locked", 0), mkdir("sealed", 0777);
	close(creat("data", 0666)), close(creat("dir/inner", 0666)), close(creat("writeonly", 0222));
	close(creat("sealed/kept", 0666)), chmod("sealed", 0555);
	symlink("data", "link"), symlink("dir", "dirlink"), symlink("nothing", "dangling"), symlink("loop", "loop");
}

static int opened(int fd) { return fd < 0 ? fd : close(fd); }

// EACH gives every attempt a tree of its own.
#define EACH(call) \
	for (unsigned i = 0; i < sizeof names / sizeof *names; i++) { \
		const char *name = names[i]; \
		char place[32]; \
		sprintf(place, "/tmp/%d", ++places); \
		mkdir(place, 0777), chdir(place), mkdir("in", 0777), chdir("in"), build(); \
		printf("'%s': ", name); \
		SHOW(call); \
	}

int main(void) {
	char text[300];
	struct stat st;
	int places = 0;
	list(".");
	describe("."), describe("data"), describe("sub"), describe("sub/link"), describe("/dev/null");
	SHOW(stat("data", &st) + st.st_mtime);
	SHOW(mkdir("made", 07777)), describe("made"), describe(".");
	SHOW(mkfifo("made/fifo", 0666)), describe("made/fifo");
	SHOW(mknod("made/device", S_IFCHR | 0666, 0x103));
	SHOW(link("data", "made/twin")), describe("data");
	SHOW(rename("data", "made/twin"));
	SHOW(rename("sub", "made/moved")), describe("made"), list("made");
	SHOW(rename("made/twin", "/tmp/twin"));
	SHOW(link("/etc/passwd", "passwd"));
	SHOW(chdir("made/moved") || !getcwd(text, sizeof text)), puts(text);
	SHOW(getcwd(text, 4));
	SHOW(readlink("link", text, 3));
	SHOW(chdir("../.."));
	SHOW(chmod("data", 06755)), SHOW(chown("data", getuid(), -1)), describe("data");
	SHOW(chown("data", 0, 0));
	SHOW(utimensat(AT_FDCWD, "data", (struct timespec[]){{5, UTIME_OMIT}, {7, 8}}, 0));
	SHOW(stat("data", &st) + st.st_atime + st.st_mtime + st.st_mtim.tv_nsec);
	struct statx sx;
	SHOW(statx(AT_FDCWD, "data", 0, STATX_BASIC_STATS, &sx) + sx.stx_mode + sx.stx_size);
	SHOW(getxattr("data", "user.x", text, 1));
	SHOW(umask(077)), SHOW(opened(creat("private", 0666))), umask(022);
	SHOW(openat(0, "x", O_RDONLY)), SHOW(openat(99, "x", O_RDONLY)), SHOW(opened(openat(99, "/", O_RDONLY)));
	SHOW(open(NOWHERE, O_RDONLY));
	memset(text, 'x', 299), text[299] = 0;
	SHOW(open(text, O_RDONLY));
	SHOW(readlink("/proc/self/exe", text, sizeof text));
	SHOW(mkdir("gone", 0777) || chdir("gone") || rmdir("../gone"));
	SHOW(creat("x", 0666)), SHOW(getcwd(text, sizeof text));

	EACH(stat(name, &st) ?: (int)st.st_mode)
	EACH(lstat(name, &st) ?: (int)st.st_mode)
	EACH(access(name, W_OK))
	EACH(access(name, R_OK | X_OK))
	EACH(readlink(name, text, sizeof text))
	EACH(opened(open(name, O_RDONLY)))
	EACH(opened(open(name, O_WRONLY | O_NOFOLLOW)))
	EACH(opened(open(name, O_RDONLY | O_DIRECTORY)))
	EACH(opened(open(name, O_WRONLY | O_CREAT | O_TRUNC, 0666)))
	EACH(opened(open(name, O_WRONLY | O_CREAT | O_EXCL, 0666)))
	EACH(mkdir(name, 0777))
	EACH(rmdir(name))
	EACH(unlink(name))
	EACH(symlink("x", name))
	EACH(link(name, "other"))
	EACH(rename(name, "other"))
	EACH(rename("data", name))
	EACH(rename("dir", name))
	EACH(truncate(name, 1))
	EACH(chdir(name))
}
