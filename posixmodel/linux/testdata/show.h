// The programs here print what system calls return. The model must print what Linux does.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

static long show(const char *text, long result) {
	printf("%s = %ld, errno %d\n", text, result, result == -1 ? errno : 0);
	return result;
}

#define SHOW(call) show(#call, (long)(call))
#define NOWHERE ((void *)16)

static void describe(const char *name) {
	struct stat st;
	if (show(name, lstat(name, &st)) == 0)
		printf("mode %o, links %ld, owner %d:%d, size %ld, blocks %ld of %ld\n", st.st_mode, st.st_nlink, st.st_uid,
		       st.st_gid, st.st_size, st.st_blocks, st.st_blksize);
}
