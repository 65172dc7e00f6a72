// The main function of a driver, which defines parse. With PERSISTENT, inputs come through AFL++'s shared memory.
#include <stdio.h>
#include <unistd.h>

static int parse(const unsigned char *data, size_t size);

#ifdef PERSISTENT
__AFL_FUZZ_INIT();

int main(void) {
	__AFL_INIT();
	const unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
	while (__AFL_LOOP(100000))
		parse(data, __AFL_FUZZ_TESTCASE_LEN);
}
#else
int main(int argc, char **argv) {
	static unsigned char data[1 << 16];
	FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
	return file ? parse(data, fread(data, 1, sizeof data, file)) : 2;
}
#endif
