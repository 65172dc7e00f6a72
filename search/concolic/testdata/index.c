// An index leaves its table with no branch to show it: for one word in 65,536, or for any first byte above 63.
#include <stdlib.h>
#include <unistd.h>

volatile char table[65535], neighbour[4096];

int main(int argc, char **argv) {
	volatile char *block = calloc(1, argv[1][0] == 'b' ? 64 : sizeof table);
	unsigned short word = 0;
	read(0, &word, sizeof word);
	switch (argv[1][0]) {
	case 'g':
		return table[word ^ 0x1234];
	case 'h':
		return block[word ^ 0x1234];
	}
	return block[word & 0xff];
}
