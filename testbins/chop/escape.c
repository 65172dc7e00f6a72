// A call that leaves by longjmp leads to whatever follows the landing, so it is not skipped.
// build: gcc -O0; gcc -O2
// check: reach --strategy dfs --skip parse --to target -- @ --sym-stdin 1 => stdin=x chop.snapshots=0
#include <setjmp.h>
#include <unistd.h>

static jmp_buf escape;

__attribute__((noipa)) void target(void) { write(1, "landed\n", 7); }

__attribute__((noipa)) void parse(char c) {
  if (c == 'x')
    longjmp(escape, 1);
}

int main(void) {
  char c;
  read(0, &c, 1);
  if (setjmp(escape)) {
    target();
    return 1;
  }
  parse(c);
  return 0;
}
