// Calls that do not return as they came, and targets that change, each after the usual case has run often.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

static jmp_buf back;
static ucontext_t first, second;
static volatile long sum;

static long descend(int depth, int jumps) {
  if (depth == 0 && jumps)
    longjmp(back, 1);
  return depth ? descend(depth - 1, jumps) * 3 + sum++ : 1;
}

static void alternate(void) {
  for (;;)
    sum += descend(3, 0), swapcontext(&second, &first);
}

static void on_signal(int number) { sum += descend(number, 0); }

void skip(int bytes), shifted(void), by_return(void (*)(int), int), by_jump(int, void (*)(int));
__asm__(".text\n"
        "skip: call 1f; incq sum(%rip); ret\n 1: add %rdi, (%rsp); ret\n"                       // changes its return address
        "shifted: call 1f\n 1: add $4, %rsp; call 2f; add $4, %rsp; ret\n 2: ret\n"              // overwrites half of one
        "by_return: call 1f\n 1: mov %rdi, (%rsp); mov %esi, %edi; ret\n by_jump: jmp *%rsi");

static void add(int n) { sum += n; }
static void subtract(int n) { sum -= 2 * n; }

int main(void) {
  static char stack[1 << 14];
  getcontext(&second);
  second.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&second, alternate, 0);
  signal(SIGUSR1, on_signal);
  for (volatile int i = 0; i < 600; i++) {
    void (*volatile step)(int) = i > 400 && i % 3 ? subtract : add;
    if (!setjmp(back))
      sum += descend(i % 100 == 99 ? 700 : i % 20, i % 7 == 0);
    step(i), by_jump(i, step), by_return(step, i), skip(i > 300 && i % 2 ? 7 : 0), shifted();
    swapcontext(&first, &second);
    if (i % 50 == 0)
      raise(SIGUSR1);
    if (i == 500) // other code is mapped from now on
      mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  printf("%ld\n", sum);
}
