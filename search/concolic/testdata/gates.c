// Each gate is a kind of check that a fuzzer cannot guess. The program returns 42 for an input that passes the one named.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned char in[1 << 20];
static size_t size;
static volatile int sink;

static uint32_t little(const unsigned char *p) { return p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24; }
static uint32_t big(const unsigned char *p) { return p[3] | p[2] << 8 | p[1] << 16 | (uint32_t)p[0] << 24; }

static uint32_t table[256];

static uint32_t crc(const unsigned char *p, size_t n) {
	uint32_t c = ~0u;
	while (n--)
		c = table[(c ^ *p++) & 255] ^ c >> 8;
	return ~c;
}

static int sealed(void) {
	if (size < 32 || memcmp(in, "\x89SEALED\n", 8) || crc(in + 12, 20) != big(in + 8))
		return 0;
	return little(in + 12) == 0xfeedface && in[20] * 3 + in[21] == 700;
}

static int summed(void) {
	uint32_t sum = 0;
	for (int i = 4; i < 40; i++)
		sum += in[i];
	return sum == little(in) && big(in + 8) == 0x12345678;
}

// The loop is too long to be followed symbolically.
static int hot(void) {
	if (size < 4000 || crc(in + 4, size - 4) != little(in))
		return 0;
	return little(in + 4) == 0xc0ffee11;
}

static int looped(void) {
	for (int i = 0; i < 12; i++)
		if (in[i] != "byte by byte"[i])
			return 0;
	return 1;
}

static int named(void) {
	static const char *const names[] = {"alpha", "bravo", "charlie", "delta"};
	int i = 0;
	while (i < 4 && strcmp((char *)in, names[i]))
		i++;
	return i == 3;
}

static int switched(void) {
	switch (little(in) - 70000) {
	case 0: sink = 5; break;
	case 1: sink += 7; break;
	case 2: sink ^= 9; break;
	case 3: sink *= 3; break;
	case 4: sink -= 2; break;
	case 5: return 1;
	case 6: sink |= 8; break;
	}
	return 0;
}

static int lengthy(void) { return size > 2000 && little(in + 1996) == 0xdeadbeef; }

static int tail(void) { return size > 8 && !memcmp(in + size - 8, "THE END.", 8); }

static int crash(void) {
	if (little(in) == 0x0badf00d)
		*(volatile int *)0 = 1;
	if (little(in) == 0x0ddba115) {
		volatile char *block = malloc(8);
		sink = block[8];
	}
	if (in[0] == 'H')
		for (;;)
			sink++;
	return 0;
}

void aim(void) { sink++; }

static int aimed(void) {
	if (big(in) == 0x41494d21)
		aim();
	return 0;
}

int main(int argc, char **argv) {
	static const struct {
		const char *name;
		int (*passes)(void);
	} gates[] = {
		{"sealed", sealed}, {"summed", summed}, {"hot", hot}, {"looped", looped}, {"named", named},
		{"switched", switched}, {"lengthy", lengthy}, {"tail", tail}, {"crash", crash}, {"aimed", aimed},
	};
	for (uint32_t i = 0; i < 256; i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1) * 0xedb88320;
	}
	if (!strcmp(argv[1], "mapped")) {
		struct stat st;
		if (stat(argv[2], &st) || st.st_size < 16)
			return 0;
		const unsigned char *p = mmap(0, st.st_size, PROT_READ, MAP_PRIVATE, open(argv[2], O_RDONLY), 0);
		if (big(p + 9) == 0x6d6d6170)
			return 42;
		return 0;
	}
	for (size_t i = 0; i < sizeof gates / sizeof *gates; i++)
		if (!strcmp(argv[1], gates[i].name)) {
			size = fread(in, 1, sizeof in, argc > 2 ? fopen(argv[2], "rb") : stdin);
			if (gates[i].passes())
				return 42;
		}
	return 0;
}
