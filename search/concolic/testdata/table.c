// Looks each of three bytes up in one table, which holds another letter each time.
#include <fcntl.h>
#include <unistd.h>

static volatile unsigned char table[256], sink;

int main(int argc, char **argv) {
	unsigned char in[3];
	read(open(argv[1], O_RDONLY), in, sizeof in);
	for (int i = 0; i < 3; i++) {
		table["aab"[i]] = 1;
		if (table[in[i]])
			sink++;
		table["aab"[i]] = 0;
	}
	return 0;
}
