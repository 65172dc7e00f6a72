// Runs away in the manner that its argument names, unless its input starts with "o". It exits with 42 for "ok".
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define GiB (1UL << 30)
#define HOW(name) if (!strcmp(how, name))
#define FOREVER for (unsigned long i = 0;; i++)

static volatile unsigned char input[4];
static volatile unsigned long sink;

static char *map(size_t size) { return mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); }

// The guest has 4 GiB of addresses, so it settles for most of those.
static char *terabyte(size_t *size) {
	char *p = map(*size = 1024 * GiB);
	return p == MAP_FAILED ? map(*size = 3 * GiB) : p;
}

static char *numbered(unsigned long i) {
	static char name[32];
	sprintf(name, "user.%lu", i);
	return name;
}

static int create(const char *name) { return open(name, O_RDWR | O_CREAT, 0600); }
static void *rest(void *unused) { FOREVER pause(); }
static unsigned long recurse(unsigned long n) { return sink = recurse(n + 1) + sink; }

static void use_memory(const char *how) {
	size_t size;
	char *p = terabyte(&size);
	HOW("touch") for (size_t i = 0; i < size; i += 4096) p[i] = 1;
	HOW("memset") memset(p, 1, size);
	HOW("memset-symbolic") FOREVER memset(p + (i << 25) % size, input[2], 1 << 25);
	HOW("expressions") FOREVER((unsigned *)p)[i] = (input[2] * i ^ input[3]) * (i + input[1]);
	HOW("read") FOREVER read(open("/dev/zero", O_RDONLY), p + (i << 28) % size, size);
	HOW("write") FOREVER write(1, p, size);
	HOW("discard") FOREVER write(open("/dev/null", O_WRONLY), p, size);
	HOW("mremap") FOREVER mremap(p, size, 1024 * GiB, MREMAP_MAYMOVE);
	HOW("mprotect") FOREVER mprotect(p + i * 8192 % size, 4096, PROT_READ);
	HOW("scan") {
		memset(p, 1, 1 << 20);
		FOREVER sink = (unsigned long)memchr(p, 2, size);
	}
	HOW("children") {
		for (int i = 0; i < 3; i++) fork();
		memset(p, 1, 48 << 20);
		sleep(1);
	}
	munmap(p, size);
	HOW("malloc") FOREVER memset(malloc(1 << 20), 1, 1 << 20);
	HOW("crumbs") FOREVER sink = (unsigned long)malloc(8);
	HOW("shared") FOREVER mmap(0, 1 << 25, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	HOW("code") {
		unsigned char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		FOREVER {
			*(unsigned long *)code = 0xc3UL << 40 | (unsigned)i * 256UL | 0xb8; // mov eax, i; ret
			((void (*)(void))code)();
		}
	}
}

static void use_files(const char *how) {
	static unsigned long block[8192];
	int fd = create("f");
	HOW("file") FOREVER {
		for (int page = 0; page < 16; page++) block[512 * page] = 16 * i + page;
		write(fd, block, sizeof block);
	}
	HOW("truncate") FOREVER ftruncate(fd, i << 20);
	HOW("sparse") for (int i = 0; i < 1000; i++) ftruncate(create(numbered(i)), 1 << 26);
	HOW("files") FOREVER close(create(numbered(i)));
	HOW("links") FOREVER link("f", numbered(i));
	HOW("churn") FOREVER close(create("g")), unlink("g");
	HOW("nest") while (!mkdir("d", 0700) && !chdir("d")) {}
	HOW("descriptors") FOREVER dup(create("f"));
	HOW("pipes") FOREVER pipe((int[2]){0});
	HOW("attributes") FOREVER fsetxattr(fd, numbered(i), block, sizeof block, 0);
}

static void run_away(const char *how) {
	pthread_t thread;
	HOW("fork") FOREVER fork();
	HOW("threads") FOREVER pthread_create(&thread, 0, rest, 0);
	HOW("print") FOREVER printf("line %80lu\n", i);
	HOW("print-symbolic") FOREVER printf("%c %80d\n", input[2], input[3]);
	HOW("print-float") printf("%f\n", input[2] / 3.0);
	HOW("recurse") recurse(0);
	HOW("hash") FOREVER if ((sink = (sink ^ input[2]) * 0x100000001b3) == 1) return;
	HOW("sleep") FOREVER sleep(1000);
	HOW("spin") FOREVER sink = i;
	use_memory(how);
	use_files(how);
}

int main(int argc, char **argv) {
	read(0, (void *)input, sizeof input);
	if (input[0] != 'o') run_away(argv[1]);
	else if (input[1] == 'k') exit(42);
}
