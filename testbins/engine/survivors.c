// Shortcuts must not lose these paths in silence.
// build: gcc -O1; musl-gcc -O1 -static -s
// check: reach --to exit:10 -- @ --sym-stdin f?. => verdict=reached stdin=fZ.
// check: reach --to exit:11 -- @ --sym-stdin w?? => verdict=reached
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static sigjmp_buf recovery;
static volatile size_t last_length;

static void recover(int number) { siglongjmp(recovery, number); }

// It gives strlen's results, but is more than strlen.
__attribute__((noipa)) size_t measure(const char *text) { return last_length = strlen(text); }

int main(void) {
  static char in[4];
  if (read(0, in, 3) != 3)
    return 1;
  if (in[0] == 'w') {
    measure(in);
    return last_length == 2 ? 11 : 0;
  }
  // Every value faults, and the program goes on.
  signal(SIGSEGV, recover);
  if (!sigsetjmp(recovery, 1))
    return *(volatile char *)(0x100000000000 + ((long)(unsigned char)in[1] << 20));
  return in[1] == 'Z' ? 10 : 0;
}
