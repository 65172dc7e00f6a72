#include "show.h"

#define PAGE 4096L
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define BOTH (PROT_READ | PROT_WRITE)

int main(void) {
	char *const at = (char *)0x20000000;
	SHOW(mmap(at, 4 * PAGE, BOTH, ANONYMOUS, -1, 0));
	SHOW(mmap(at, PAGE, BOTH, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
	SHOW(mmap(at + 1, PAGE, BOTH, ANONYMOUS | MAP_FIXED, -1, 0));
	SHOW(mmap(at, PAGE, BOTH, ANONYMOUS, -1, 0) == at);
	SHOW(mmap(0, 0, BOTH, ANONYMOUS, -1, 0));
	SHOW(mmap(0, 1L << 40, PROT_NONE, ANONYMOUS, -1, 0));
	SHOW(mmap(0, -1, BOTH, ANONYMOUS, -1, 0));
	SHOW(mmap(0, PAGE, BOTH, MAP_ANONYMOUS, -1, 0));
	SHOW(mmap(0, PAGE, BOTH, MAP_PRIVATE, 99, 0));
	SHOW(mmap(0, PAGE, BOTH, MAP_SHARED, 0, 0));
	SHOW(mmap(0, PAGE, PROT_READ, MAP_PRIVATE, 1, 0));
	SHOW(mmap(0, PAGE, PROT_READ, MAP_PRIVATE, open(".", O_RDONLY), 0));
	char *most = mmap(0, 3L << 30, PROT_NONE, ANONYMOUS, -1, 0);
	SHOW(most == MAP_FAILED);
	SHOW(mmap(0, 2L << 30, PROT_NONE, ANONYMOUS, -1, 0));
	SHOW(munmap(most, 3L << 30));
	puts(mmap(0, PAGE, PROT_READ, MAP_PRIVATE, open("data", O_RDONLY), 0));
	printf("%.4s\n", (char *)mmap(0, 1, PROT_READ, MAP_SHARED, open("/etc/passwd", O_RDONLY), 0));

	strcpy(at, "kept"), at[PAGE] = 1;
	SHOW(madvise(at + PAGE, 1, MADV_DONTNEED) + at[PAGE]);
	SHOW(munmap(at + 2 * PAGE, 1));
	unsigned char resident[3];
	SHOW(mincore(at, 1, resident) + (resident[0] & 1));
	SHOW(mincore(at, 3 * PAGE, resident));
	SHOW(munmap(at + 1, 1));
	SHOW(munmap(at, 0));
	SHOW(mprotect(at + 2 * PAGE, 1, BOTH));
	SHOW(read(0, at + 2 * PAGE - 3, 8));
	SHOW(mprotect(at, 1, PROT_READ));
	SHOW(read(0, at, 1));
	SHOW(mprotect(at, 1, BOTH));
	SHOW(mremap(at, 2 * PAGE, 3 * PAGE, 0));
	SHOW(mremap(at, 2 * PAGE, 9 * PAGE, 0));
	SHOW(mremap(at, 3 * PAGE, PAGE, 0));
	SHOW(mremap(at + PAGE, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
	SHOW(mremap(at, PAGE, 1L << 40, MREMAP_MAYMOVE));
	puts(mremap(at, PAGE, 99 * PAGE, MREMAP_MAYMOVE));
	SHOW(msync(at, PAGE, MS_SYNC));

	enum { HUGE_PAGE = 2 << 20 };
	for (int pages = 1; pages <= 3; pages++) {
		char *small = mmap(0, 64 * PAGE + 1, BOTH, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		SHOW((long)mmap(0, pages * HUGE_PAGE, BOTH, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) % HUGE_PAGE == 0);
		SHOW((long)mremap(small, PAGE, pages * HUGE_PAGE, MREMAP_MAYMOVE) % HUGE_PAGE == 0);
	}

	long end = syscall(SYS_brk, 0);
	SHOW(syscall(SYS_brk, end + 10000) - end);
	((char *)end)[9999] = 1;
	SHOW(syscall(SYS_brk, end + (1L << 40)) - end);
	SHOW(syscall(SYS_brk, end) - end);
	SHOW(syscall(SYS_brk, end + 10000) - end + ((char *)end)[9999]);
}
