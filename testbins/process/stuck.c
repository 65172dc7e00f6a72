// A deadlock and an endless chain of forks each cost one path.
// build: gcc -O1
// check: reach --to exit:7 -- @ --sym-stdin 2 => verdict=reached stdin=ok
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
	char text[2];
	int ends[2];
	if (read(0, text, 2) != 2 || pipe(ends) != 0) return 1;
	if (text[0] != 'o') return read(ends[0], text, 1);
	while (text[1] != 'k')
		if (fork() > 0) return wait(NULL) < 0;
	return 7;
}
