// A format with an 8-byte magic number, 12 bytes of content, and the CRC-32 of both.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint32_t table[256];

static uint32_t crc32(const uint8_t *data, size_t size) {
	uint32_t crc = ~0u;
	while (size--) crc = table[(crc ^ *data++) & 0xff] ^ crc >> 8;
	return ~crc;
}

int main(int argc, char **argv) {
	for (uint32_t i = 0; i < 256; i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++) table[i] = table[i] >> 1 ^ (0xedb88320 & -(table[i] & 1));
	}
	uint8_t data[24];
	uint32_t stored;
	FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
	if (!file || fread(data, 1, sizeof data, file) != sizeof data) return 1;
	if (memcmp(data, "\x89SEAL\r\n\x1a", 8)) return 2;
	memcpy(&stored, data + 20, sizeof stored);
	if (stored != crc32(data, 20)) return 3;
	puts("sealed");
	return 0;
}
