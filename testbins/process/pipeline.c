// Input goes through a pipe to a child, and comes back as its exit status and in shared memory.
// build: gcc -O0; gcc -O2 -static
// check: reach --to exit:7 -- @ --sym-stdin 4 => verdict=reached stdin=pipe
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
	char text[4], *shared = mmap(NULL, 3, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int ends[2], status;
	if (pipe(ends) != 0) return 1;
	if (fork() == 0) {
		if (read(ends[0], text, 4) != 4) _exit(0);
		for (int i = 0; i < 3; i++) shared[i] = text[i] + 1;
		_exit(text[3] ^ 0x20);
	}
	if (read(0, text, 4) != 4 || write(ends[1], text, 4) != 4) return 1;
	wait(&status);
	return WIFEXITED(status) && WEXITSTATUS(status) == 'E' && memcmp(shared, "qjq", 3) == 0 ? 7 : 0;
}
