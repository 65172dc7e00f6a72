// A vector store that faults writes nothing on a processor, but its first word here. A handler could tell.
//
// build: gcc -O1
// check: reach --to exit:9 -- @ --sym-stdin 1 => 'gap=in the middle of a vector access'
#include <emmintrin.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static void handle(int number) { _exit(3); }

int main(void) {
	char byte, *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (read(0, &byte, 1) != 1)
		return 1;
	mprotect(pages + 4096, 4096, PROT_READ);
	signal(SIGSEGV, handle);
	_mm_storeu_si128((__m128i *)(pages + 4088), _mm_set1_epi8(byte));
	return 0;
}
