// What differs between processors costs the verdict only where a target depends on it.
//
// build: gcc -O1
// check: reach --to exit:9 -- @ --sym-stdin 1 => verdict=unreachable
// check: reach --to exit:10 -- @ --sym-stdin 1 => 'gap=an undefined flag'
// check: reach --to exit:11 -- @ --sym-stdin 1 => 'gap=rcpps'
// check: reach --to exit:12 -- @ --sym-stdin 1 => 'gap=an x87 function'
// check: reach --to exit:13 -- @ --sym-stdin 1 => 'gap=what the x87 keeps'
// check: reach --to exit:9 -- @ aligned --sym-stdin 1 => 'gap=flags or modes'
// check: reach --to exit:9 -- @ after syscall --sym-stdin 1 => 'gap=an undefined result'
#include <sys/syscall.h>
#include <unistd.h>
#include <xmmintrin.h>

static volatile float three = 3;
static volatile long double one = 1;

int main(int argc, char **argv) {
	unsigned char byte, zero;
	if (read(0, &byte, 1) != 1)
		return 1;
	long number = SYS_getuid;
	if (argc == 2 && byte == 't')
		__asm__("pushfq; orq $0x40000, (%rsp); popfq; pushfq; andq $~0x40000, (%rsp); popfq");
	if (argc == 3)
		__asm__ volatile("syscall; mov %%r11, %%rax" : "+a"(number) : : "rcx", "r11");
	float third = _mm_cvtss_f32(_mm_rcp_ss(_mm_set_ss(three)));
	long double sine;
	__asm__("fsin" : "=t"(sine) : "0"(one));
	if (third < 0.33f || third > 0.34f || sine < 0.84L || sine > 0.85L)
		return 9;

	// No processor meets these, but none promises not to.
	int factor = 3;
	__asm__("test %1, %1; imul %1, %1; setz %0" : "=q"(zero), "+r"(factor));
	if (byte == 'f' && zero)
		return 10;
	if (byte == 'r' && third > 0.3334f)
		return 11;
	if (byte == 's' && sine > 0xd.76aa47848677022p-4L)
		return 12;
	unsigned environment[7];
	__asm__("fnstenv %0" : "=m"(environment));
	return byte == 'e' && environment[3] == 1 ? 13 : 0;
}
