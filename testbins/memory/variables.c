// Accesses that leave a global or a local, and code that only seems to.
// build: gcc -O0 -g -w -fno-builtin; gcc -O2 -g -w -fno-builtin; clang -O2 -g -w -fno-builtin; gcc -O2 -g -w -fno-builtin -no-pie -fno-pie
// check: reach --to crash -- @ g --sym-stdin 1 => error=global-overflow
// check: reach --to crash -- @ l --sym-stdin 1 => error=stack-buffer-overflow
// check: reach --to crash -- @ u --sym-stdin 1 => error=stack-buffer-overflow
// check: reach --to crash -- @ s --sym-stdin 24 => error=stack-buffer-overflow
// check: reach --to crash -- @ c --sym-stdin 24 => error=global-overflow
// check: reach --to crash -- @ i --sym-stdin 24 => error=global-overflow
// check: cover -- @ n --sym-stdin 1 => errors=0
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

char before[48], table[16], after[48];
volatile long sum;

__attribute__((noinline, used)) void fill(char *at, int count) {
  for (volatile char *p = at; count-- > 0; p++)
    *p = 1;
}

APART void put_local(int i) {
  char low[32], row[16], high[32];
  fill(low, 32), fill(high, 32);
  ((volatile char *)row)[i] = 1;
}

APART void copy_local(const char *text) {
  char low[32], row[16], high[32];
  fill(low, 32), fill(high, 32);
  strcpy(row, text);
}

// The offset of '0' is folded into the address, which then lies in a neighbour.
APART void use_biased(long digit) {
  char low[48], row[48], high[48];
  fill(low, 48), fill(row, 48), fill(high, 48);
  sum += row[digit - '0'] + before[digit - '0'] + table[digit - '0'] + after[digit - '0'];
}

APART void clear_back(volatile char *end, int count) {
  while (count-- > 0)
    *--end = 0;
}

// The end of one is the start of the next.
APART void use_ends(void) {
  char low[16], high[16];
  fill(low, 16), fill(high, 16), clear_back(low + 16, 16), clear_back(high + 16, 16);
  fill(before, 48), fill(table, 16), fill(after, 48), clear_back(before + 48, 48), clear_back(table + 16, 16), clear_back(after + 48, 48);
}

// The two share a place.
APART void use_scopes(int which) {
  for (int turn = 0; turn < 2; turn++)
    if (turn ^ which) {
      char small[40];
      fill(small, sizeof small);
    } else
      fill((char[200]){0}, 200);
}

// The stack pointer comes back from a copy, which could be the address of a local. The load is of the return address.
void use_stack_copy(void);
__asm__(".text\nuse_stack_copy: sub $24, %rsp; mov %rsp, %rdi; mov $8, %esi; mov %rdi, %r11; call fill; mov %r11, %rsp; mov 24(%rsp), %rax; add $24, %rsp; ret");

// What the child reads has nothing to do with the arguments of the call that its parent is in.
APART void use_child(void) {
  int ends[2], status[1];
  pipe(ends), write(ends[1], after, sizeof after);
  if (fork() == 0)
    _exit(read(ends[0], before, sizeof before));
  wait(status);
}

int main(int argc, char **argv) {
  static char in[25];
  int size = read(0, in, 24), c = (unsigned char)in[0];
  switch (size < 1 ? 0 : argv[1][0]) {
  case 'g': if (c <= 16) table[c] = 1; break;
  case 'l': if (c <= 16) put_local(c); break;
  case 'u': if (c <= 16) put_local(15 - c); break;
  case 'i': if (*(unsigned *)(in + 20) - 70000 <= 16) table[*(unsigned *)(in + 20) - 70000] = 1; break;
  case 's': copy_local(in); break;
  case 'c': memcpy(table, in, strlen(in)); break;
  case 'n':
    if (c >= '0' && c <= '9')
      use_biased(c);
    use_ends(), use_scopes(c & 1), use_stack_copy(), use_child();
  }
  return 0;
}
