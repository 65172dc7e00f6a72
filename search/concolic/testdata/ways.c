// Gets at the input in the way that its first argument names, and exits with 42 if it starts with a tag.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static char text[8];

static int is(const char *way, const char *name) { return strcmp(way, name) == 0; }

static char *from(int fd) { return read(fd, text, 8) == 8 ? text : NULL; }

static char *get(const char *way, const char *path) {
  int fd = open(path, O_RDWR), ends[2];
  struct stat st;
  if (fd < 0 || fstat(fd, &st) || st.st_size < 8 || pipe(ends)) return NULL;
  if (is(way, "private")) return mmap(0, 8, PROT_READ, MAP_PRIVATE, fd, 0);
  if (is(way, "shared")) return mmap(0, 8, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0);
  if (is(way, "writable")) {
    char *mapped = mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return getppid() ? mapped : NULL;
  }
  if (is(way, "moved")) return mremap(mmap(0, 8, PROT_READ, MAP_PRIVATE, fd, 0), 8, 1 << 20, MREMAP_MAYMOVE);
  if (is(way, "opened")) {
    char *mapped = mmap(0, 8, PROT_NONE, MAP_SHARED, fd, 0);
    return mprotect(mapped, 8, PROT_READ) ? NULL : mapped;
  }
  if (is(way, "pread")) return pread(fd, text, 8, 0) == 8 ? text : NULL;
  if (is(way, "readv")) return readv(fd, (struct iovec[]){{text, 3}, {text + 3, 5}}, 2) == 8 ? text : NULL;
  if (is(way, "dup")) return from(dup(fd));
  if (is(way, "device")) return dup2(fd, 0) ? NULL : from(open("/dev/stdin", O_RDONLY));
  if (is(way, "sendfile")) return sendfile(ends[1], fd, 0, 8) == 8 ? from(ends[0]) : NULL;
  if (is(way, "splice")) return splice(fd, 0, ends[1], 0, 8, 0) == 8 ? from(ends[0]) : NULL;
  if (is(way, "range")) return copy_file_range(fd, 0, open("copy", O_CREAT | O_RDWR, 0600), 0, 8, 0) == 8 ? from(open("copy", O_RDONLY)) : NULL;
  if (is(way, "spool")) return write(ends[1], from(fd), 8) == 8 ? from(ends[0]) : NULL;
  if (is(way, "child")) {
    if (fork() == 0) _exit(write(ends[1], from(fd), 8) != 8);
    return from(ends[0]);
  }
  if (is(way, "cat")) {
    char command[99];
    snprintf(command, sizeof command, "cat %s", path);
    return from(fileno(popen(command, "r")));
  }
  if (is(way, "forked")) {
    from(fd);
    if (fork() == 0) _exit(read(fd, text, 8));
    wait(0);
    return text;
  }
  return NULL;
}

int main(int argc, char **argv) {
  char *input = get(argv[1], argv[2]);
  if (input && !memcmp(input, "MAGICTAG", 8)) exit(42);
  return 0;
}
