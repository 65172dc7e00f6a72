#include "show.h"
#include <setjmp.h>
#include <sys/shm.h>

#define PAGE 4096L
#define BOTH (PROT_READ | PROT_WRITE)

static sigjmp_buf back;
static void caught(int signal) { siglongjmp(back, signal); }

// peek returns a byte, or the negative of the signal that reading it raises.
static int peek(volatile char *at) {
	int signal = sigsetjmp(back, 1);
	return signal ? -signal : *at;
}

static int poke(volatile char *at) {
	int signal = sigsetjmp(back, 1);
	return signal ? -signal : (*at = 'w');
}

static int inChild(char *at) {
	int status;
	if (!fork()) _exit(peek(at));
	wait(&status);
	return (signed char)WEXITSTATUS(status);
}

static char *fresh(int pages) { return memset(mmap(0, pages * PAGE, BOTH, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, pages * PAGE); }

static void files(void) {
	int fd = open("mapped", O_RDWR | O_CREAT, 0600);
	char byte;
	pwrite(fd, "a", 1, PAGE);
	char *own = mmap(0, 4 * PAGE, BOTH, MAP_PRIVATE, fd, 0);
	SHOW(peek(own + PAGE + 9)), SHOW(peek(own + 2 * PAGE)), SHOW(read(0, own + 2 * PAGE, 1));
	own[0] = 'o', pwrite(fd, "b", 1, 1), pwrite(fd, "c", 1, PAGE), pwrite(fd, "d", 1, 2 * PAGE);
	SHOW(peek(own + 1)), SHOW(peek(own + PAGE)), SHOW(peek(own + 2 * PAGE));
	SHOW(madvise(own, PAGE, MADV_DONTNEED)), SHOW(peek(own)), SHOW(peek(own + 1)), SHOW(madvise(own, PAGE, MADV_FREE));
	ftruncate(fd, 1), SHOW(peek(own + 1)), SHOW(peek(own + PAGE));
	mprotect(own, 4 * PAGE, PROT_READ), SHOW(peek(own + PAGE)), SHOW(poke(own + PAGE));
	mprotect(own, 4 * PAGE, PROT_NONE), SHOW(peek(own + PAGE)), munmap(own, 4 * PAGE);

	char *shared = mmap(0, PAGE, BOTH, MAP_SHARED, fd, 0);
	ftruncate(fd, 2 << 20), shared[5] = 's';
	shared = mremap(shared, PAGE, 3 << 20, MREMAP_MAYMOVE);
	SHOW(peek(shared + 5)), SHOW(peek(shared + (2 << 20)));
	shared[1 << 20] = 'l', pread(fd, &byte, 1, 1 << 20), SHOW(byte), pwrite(fd, "m", 1, 7), SHOW(peek(shared + 7));
	shared[2 * PAGE] = 'n', mprotect(shared + PAGE, PAGE, PROT_NONE), shared[3 * PAGE] = 'p';
	pread(fd, &byte, 1, 3 * PAGE), SHOW(byte), SHOW(madvise(shared, PAGE, MADV_REMOVE)), SHOW(peek(shared + 5));
	munmap(shared, 3 << 20), ftruncate(fd, 3 * PAGE);
	SHOW(mprotect(mmap(0, PAGE, PROT_READ, MAP_SHARED, open("mapped", O_RDONLY), 0), PAGE, BOTH));

	char *hosts = mmap(0, PAGE, PROT_READ, MAP_PRIVATE, open("/etc/passwd", O_RDONLY), 0);
	hosts = mremap(hosts, PAGE, 1 << 24, MREMAP_MAYMOVE);
	SHOW(peek(hosts)), SHOW(peek(hosts + (1 << 23)));
}

static void advice(void) {
	char *at = fresh(3);
	SHOW(madvise(at, PAGE, MADV_WIPEONFORK)), SHOW(madvise(at + PAGE, PAGE, MADV_DONTFORK));
	SHOW(inChild(at)), SHOW(inChild(at + PAGE)), SHOW(inChild(at + 2 * PAGE)), SHOW(peek(at));
	SHOW(madvise(at, 2 * PAGE, MADV_KEEPONFORK)), SHOW(inChild(at)), SHOW(madvise(at, PAGE, MADV_REMOVE));
	for (int *kind = (int[]){MADV_HUGEPAGE, MADV_MERGEABLE, MADV_COLD, 22, 23, 5, 999, 0}; *kind; kind++) SHOW(madvise(at, PAGE, *kind));
	SHOW(madvise(at, PAGE, 102)), SHOW(peek(at)), mprotect(at, PAGE, PROT_READ), SHOW(peek(at));
	SHOW(madvise(at, PAGE, 103)), SHOW(peek(at)), SHOW(poke(at));

	at = fresh(3), munmap(at + PAGE, PAGE);
	SHOW(madvise(at, 3 * PAGE, MADV_DONTNEED)), SHOW(peek(at + 2 * PAGE));
	SHOW(mprotect(at, 3 * PAGE, PROT_READ)), SHOW(poke(at)), SHOW(poke(at + 2 * PAGE));
	SHOW(mlock(at + 5, 9)), SHOW(madvise(at, PAGE, MADV_DONTNEED)), SHOW(msync(at, PAGE, MS_INVALIDATE)), SHOW(munlock(at, PAGE));
	SHOW(msync(at, PAGE, MS_SYNC | MS_ASYNC)), SHOW(mlockall(MCL_FUTURE | 4)), SHOW(munlockall()), SHOW(mlockall(0));

	at = mmap(0, PAGE, BOTH, MAP_ANONYMOUS | 8, -1, 0); // MAP_DROPPABLE
	if (SHOW(at != MAP_FAILED)) poke(at), SHOW(inChild(at));
	at = fresh(1);
	SHOW(syscall(462, at, PAGE, 0)), SHOW(mprotect(at, PAGE, PROT_READ)), SHOW(munmap(at, PAGE)); // mseal
}

static void segments(void) {
	int id = shmget(7, PAGE, IPC_CREAT | 0400);
	SHOW(shmat(id, NULL, 0)), SHOW(shmget(7, PAGE, 0600));
	char *at = shmat(id, NULL, SHM_RDONLY);
	SHOW(poke(at)), SHOW(mprotect(at, PAGE, BOTH)), SHOW(shmctl(id, IPC_RMID, NULL)), SHOW(shmget(7, PAGE, 0));
	SHOW(shmdt(shmat(id, NULL, SHM_RDONLY))), shmdt(at), SHOW(shmat(id, NULL, SHM_RDONLY));
}

int main(void) {
	signal(SIGSEGV, caught), signal(SIGBUS, caught);
	files(), advice(), segments();
}
