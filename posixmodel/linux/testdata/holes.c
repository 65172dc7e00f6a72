#include "show.h"

static int fd;

static void layout(void) {
	for (long at = 0; (at = lseek(fd, at, SEEK_DATA)) >= 0;) printf("data %ld", at), printf("-%ld, ", at = lseek(fd, at, SEEK_HOLE));
	describe("sparse");
}

static void seals(void) {
	SHOW(fcntl(fd, F_GET_SEALS)), SHOW(fcntl(fd, F_ADD_SEALS, F_SEAL_GROW)), SHOW(fcntl(1, F_GET_SEALS));
	SHOW(fcntl(memfd_create("", 0), F_ADD_SEALS, F_SEAL_GROW)), SHOW(memfd_create("", 0x100));
	fd = memfd_create("sealed", MFD_ALLOW_SEALING);
	write(fd, "abc", 3);
	SHOW(fcntl(fd, F_ADD_SEALS, F_SEAL_GROW)), SHOW(write(fd, "d", 1)), SHOW(pwrite(fd, "d", 1, 0)), SHOW(ftruncate(fd, 9)), SHOW(ftruncate(fd, 2));
	char *mapped = mmap(0, 1, PROT_WRITE, MAP_SHARED, fd, 0);
	SHOW(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE)), munmap(mapped, 1), SHOW(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK));
	SHOW(pwrite(fd, "d", 1, 0)), SHOW(ftruncate(fd, 1)), SHOW(mmap(0, 1, PROT_WRITE, MAP_SHARED, fd, 0)), SHOW(fcntl(fd, F_GET_SEALS));
}

int main(void) {
	static char block[20000] = "text";
	fd = open("sparse", O_RDWR | O_CREAT, 0600);
	unsigned state = 1;
	for (int step = 0; step < 120; step++) {
		long at = rand_r(&state) % 60000, size = 1 + rand_r(&state) % sizeof block;
		if (rand_r(&state) % 3 == 0) at &= -4096, size = size + 4095 & -4096;
		switch (rand_r(&state) % 6) {
		case 0: SHOW(ftruncate(fd, at)); break;
		case 1: SHOW(fallocate(fd, step % 2 * FALLOC_FL_KEEP_SIZE, at, size)); break;
		case 2: SHOW(pwrite(fd, memset(block, step, sizeof block), size % sizeof block, at)); break;
		case 3: SHOW(pwrite(fd, "x", 1, at)); break;
		default: SHOW(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, at, size));
		}
		layout();
	}
	SHOW(fallocate(fd, FALLOC_FL_PUNCH_HOLE, 0, 1)), SHOW(fallocate(fd, FALLOC_FL_ZERO_RANGE, 0, 1)), SHOW(lseek(fd, 1 << 20, SEEK_HOLE));
	int given = open("data", O_RDWR);
	SHOW(fallocate(given, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4096)), describe("data"), SHOW(ftruncate(given, 5)), describe("data");
	seals();
}
