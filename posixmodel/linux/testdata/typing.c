// Reads the terminals on standard input and error, in the way that its argument names.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static void set_mode(int fd, int when, int canonical, int min, int tenths) {
	struct termios t;
	tcgetattr(fd, &t);
	t.c_lflag = canonical ? t.c_lflag | ICANON : t.c_lflag & ~ICANON;
	t.c_cc[VMIN] = min;
	t.c_cc[VTIME] = tenths;
	tcsetattr(fd, when, &t);
}

static void show_read(int fd, int size) {
	unsigned char data[99];
	int count = read(fd, data, size);
	printf("%d, errno %d:", count, count < 0 ? errno : 0);
	for (int i = 0; i < count; i++) printf(" %02x", data[i]);
	puts("");
}

int main(int argc, char **argv) {
	if (!strcmp(argv[1], "keys")) {
		show_read(0, 99);
		set_mode(0, TCSANOW, 0, 1, 0);
		for (int size = 0; size < 8; size++) show_read(0, size);
	} else if (!strcmp(argv[1], "minimum")) {
		for (int min = 0; min < 40; min += 30)
			for (int tenths = 0; tenths < 2; tenths++) {
				set_mode(0, TCSADRAIN, 0, min, tenths);
				show_read(0, 5 + tenths * 40);
			}
	} else if (!strcmp(argv[1], "back")) {
		set_mode(0, TCSANOW, 0, 1, 0);
		show_read(0, 2);
		set_mode(0, TCSANOW, 1, 1, 0);
		show_read(0, 30);
	} else if (!strcmp(argv[1], "flush")) {
		printf("%d %d\n", tcflush(0, TCOFLUSH), tcflush(0, 7));
		show_read(0, 2);
		tcflush(0, TCIFLUSH);
		show_read(0, 99);
	} else if (!strcmp(argv[1], "output")) {
		for (int flags = 0; flags <= O_NONBLOCK; flags += O_NONBLOCK) {
			fcntl(2, F_SETFL, flags);
			for (int tenths = 0; tenths < 2; tenths++) {
				set_mode(2, TCSANOW, 0, 0, tenths);
				show_read(2, 9);
			}
		}
		set_mode(2, TCSANOW, 0, 1, 1);
		show_read(2, 9);
	} else {
		int flushes = !strcmp(argv[1], "raw-flush"), letters = 0, ends = 0;
		set_mode(0, flushes ? TCSAFLUSH : TCSANOW, 0, 1, 0);
		for (char key; ends < 3 && read(0, &key, 1) == 1; ends += key == 4) letters += key >= 'a';
		printf("%d letters, %d ends\n", letters, ends);
	}
}
