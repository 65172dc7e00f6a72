// Each gate reads a file of a small format from standard input. The program prints "content" for one that has some, and exits with 0.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned char in[4096];

static void require(int holds, const char *what) {
	if (!holds) {
		fprintf(stderr, "bad %s\n", what);
		exit(1);
	}
}

static int byte(void) {
	int c = getchar();
	require(c != EOF, "length");
	return c;
}

static int exact(void) {
	require(read(0, in, sizeof in) == 24, "length");
	return !memcmp(in, "RECORD01", 8);
}

static int footer(void) {
	require(getchar() == 'F' && getchar() == 'T', "magic");
	getchar();
	require(getchar() == 0xEE, "end mark");
	return getchar() == EOF;
}

static int mapping(int flags) {
	struct stat st;
	require(!fstat(0, &st) && st.st_size == 777, "length");
	return !memcmp(mmap(0, st.st_size, PROT_READ, flags, 0, 0), "MAGICTAG", 8);
}

static int shared(void) { return mapping(MAP_SHARED); }
static int private(void) { return mapping(MAP_PRIVATE); }

static int sought(void) {
	off_t size = lseek(0, 0, SEEK_END);
	require(size > 3000 && size % 100 == 7, "length");
	return 1;
}

__attribute__((noinline)) static int is(const unsigned char *p, const char *word) {
	while (*word)
		if (*p++ != *word++)
			return 0;
	return 1;
}

static int words(void) {
	static const char *const keywords[] = {"ELEMENT", "ATTLIST", "NOTATION"};
	require(read(0, in, 63) > 0, "length");
	if (in[0] == '<' && in[1] == '!' && in[2] == '-' && in[3] == '-')
		return 0;
	for (int i = 0; i < 3; i++)
		if (is(in, keywords[i]))
			return i == 2;
	return 0;
}

// The numbers that it compares with are computed, and of no use in a dictionary.
static int counted(void) {
	require(read(0, in, 4) == 4, "length");
	for (volatile uint32_t n = 0x01020304; n < 0x01020404; n++)
		if (*(uint32_t *)in == n)
			return 1;
	return 0;
}

static unsigned octal(const unsigned char *p, int size) {
	const unsigned char *end = p + size;
	unsigned n = 0;
	while (p < end && *p == ' ')
		p++;
	require(p < end && *p - (unsigned)'0' < 8, "number");
	while (p < end && *p - (unsigned)'0' < 8)
		n = n * 8 + *p++ - '0';
	require(p == end || !*p || *p == ' ', "end of a number");
	return n;
}

// The sum of a block is in the middle of it, as text.
static int spelt(void) {
	require(fread(in, 1, 600, stdin) == 600, "length");
	unsigned sum = 0, stored = octal(in + 200, 8);
	for (int i = 0; i < 600; i++)
		sum += i >= 200 && i < 208 ? ' ' : in[i];
	require(sum == stored, "sum");
	require(!memcmp(in + 400, "block", 5), "magic");
	return octal(in + 500, 4) == 0123;
}

// The sum is of the runs once they are unpacked, and a mark follows it.
static int packed(void) {
	uint32_t low = 1, high = 0, stored = 0, size = 0;
	for (int count; (count = byte());)
		for (int value = byte(); count--; size++)
			low = (low + value) % 65521, high = (high + low) % 65521;
	for (int i = 0; i < 4; i++)
		stored = stored << 8 | byte();
	require(stored == (high << 16 | low), "sum");
	require(byte() == '.' && getchar() == EOF, "end");
	return size > 0;
}

// An image needs a table and a size before it. Bytes between records get a warning, which spoils the status.
static int records(void) {
	int table = 0, size = 0, images = 0, warnings = 0;
	for (;;) {
		while (byte() != 0xFE)
			warnings++ || fputs("warning: garbage\n", stderr);
		int kind = byte(), length = byte();
		require(fread(in, 1, length, stdin) == (size_t)length, "length");
		if (kind == 'T') {
			require(length == 9 && in[0] == 7, "table");
			table = 1;
		} else if (kind == 'S') {
			require(!size && length == 2 && in[0] > 2 && in[1] == 8, "size");
			size = in[0];
		} else if (kind == 'I') {
			require(length == 3 && in[2] == 63 && size && table, "image");
			images++;
		} else if (kind == 'E') {
			if (warnings)
				exit(2);
			return images;
		}
	}
}

// No solver finds the key that follows the field, so it must be moved.
static int moved(void) {
	static char key[8];
	int length = byte();
	require(fread(in, 1, length, stdin) == (size_t)length && fread(key, 1, 8, stdin) == 8 && key[0] == 'k', "field");
	uint64_t hash = 0;
	for (int i = 0; i < 4096; i++)
		hash = (hash ^ key[i % 8]) * 0x100000001b3 ^ hash >> 29;
	static const char right[] = "k#9!zQ~2";
	uint64_t wanted = 0;
	for (int i = 0; i < 4096; i++)
		wanted = (wanted ^ right[i % 8]) * 0x100000001b3 ^ wanted >> 29;
	if (hash != wanted)
		require(0, "key");
	return length == 40;
}

// Some files go to another program, which has a branch for many a byte.
static int handed(void) {
	require(pread(0, in, 4, 0) == 4, "length");
	if (in[0] != 0x1f)
		return !memcmp(in, "OWN!", 4);
	if (fork() == 0)
		execl("/usr/bin/od", "od", "-c", NULL);
	wait(NULL);
	require(in[1] != 1 && in[2] != 2 && in[3] != 3, "child");
	return 0;
}

int main(int argc, char **argv) {
	static const struct {
		const char *name;
		int (*hasContent)(void);
	} gates[] = {
		{"exact", exact}, {"footer", footer}, {"shared", shared}, {"private", private}, {"sought", sought}, {"words", words}, {"counted", counted},
		{"spelt", spelt}, {"packed", packed}, {"records", records}, {"moved", moved}, {"handed", handed},
	};
	for (size_t i = 0; argc > 1 && i < sizeof gates / sizeof *gates; i++)
		if (!strcmp(argv[1], gates[i].name) && gates[i].hasContent())
			puts("content");
	return 0;
}
