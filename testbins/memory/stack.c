// A line that is too long smashes the stack; a quotient may not exist.
// build: gcc -O0 -w -fno-builtin -fno-stack-protector; clang -O2 -w -fno-builtin -fno-stack-protector -static -s
// build: gcc -O1 -w -fno-builtin -fstack-protector-all; gcc -O2 -w -fno-builtin -fstack-protector-all -static -s
// check: reach --to crash -- @ s --sym-stdin ?aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa => error=stack-buffer-overflow last-error=smashed-stack
// check: reach --to crash -- @ r --sym-stdin ? => stdin=! error=smashed-stack status=5
// check: reach --to signal:SIGFPE -- @ d --sym-stdin ? => stdin=7 error=division-fault outcome=memory-error
// check: reach --to crash -- @ j --sym-stdin ? => verdict=unreachable
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

static volatile size_t room = 64;

__attribute__((noinline)) static int read_line(void) {
  char line[8];
  return read(0, line, room) + line[0];
}

// Exits with 5.
void landing(void);
__asm__(".text\n.fill 8, 1, 0x90\nlanding: mov $5, %edi\nmov $231, %eax\nnop\nnop\nsyscall");

__attribute__((noinline)) static void redirect(void) {
  ((void *volatile *)__builtin_frame_address(0))[1] = (char *)landing;
}

static jmp_buf escape;
static ucontext_t outer, inner;
static char inner_stack[1 << 14];

static void handle(int signal) { room = signal; }
static void coroutine(void) { swapcontext(&inner, &outer); }
__attribute__((noinline)) static void leave(void) { longjmp(escape, 1); }

// None of these returns to where its call came from.
static void jump_about(void) {
  signal(SIGUSR1, handle), raise(SIGUSR1);
  getcontext(&inner);
  inner.uc_stack.ss_sp = inner_stack, inner.uc_stack.ss_size = sizeof inner_stack, inner.uc_link = &outer;
  makecontext(&inner, coroutine, 0);
  swapcontext(&outer, &inner), swapcontext(&outer, &inner);
  if (!setjmp(escape))
    leave();
}

int main(int argc, char **argv) {
  char c;
  if (read(0, &c, 1) != 1)
    return 1;
  switch (argv[1][0]) {
  case 's': return c == '!' ? read_line() & 0 : 0;
  case 'r': if (c == '!') redirect(); break;
  case 'd': return 100 / (c - '7');
  case 'j': jump_about();
  }
  return 0;
}
