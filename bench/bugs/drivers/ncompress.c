// Runs uncompress, from memory and to nowhere.
#include <setjmp.h>
#include <unistd.h>

#include "driver.h"

static const uint8_t *unread, *end;
static jmp_buf on_exiting;

static ssize_t take(void *to, size_t wanted) {
	size_t size = wanted < end - unread ? wanted : end - unread;
	memcpy(to, unread, size);
	unread += size;
	return size;
}

#define read(file, to, size) take(to, size)
#define write(file, from, size) (size)
#define exit(status) longjmp(on_exiting, 1)
#define main compress_main
#include "compress42.c"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	unread = data, end = data + size;
	ifname = "input"; // which main would set
	if (!setjmp(on_exiting))
		decompress(0, 1);
	return 0;
}
