// Rewrites code in every way, each time after it has run often enough to be compiled.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef long function(long, void *);
enum { PAGE = 4096, ALL = PROT_READ | PROT_WRITE | PROT_EXEC, HOT = 300 };

// Each piece is copied, from its label to the next one's. rsi is where it then lies.
extern char sum[], sum_step[], next_step[], flags[], last_round[], beside[], caller[], caller_step[], spin[], spin_jump[], end[];
__asm__(".text\n"
        "sum: xor %eax, %eax\n 1: add $1, %rax\n sum_step: dec %rdi; jg 1b; ret\n"
        // The store changes the instruction after it.
        "next_step: xor %eax, %eax\n 1: mov %dil, 2f-1-next_step(%rsi); add $0, %rax\n 2: dec %rdi; jg 1b; ret\n"
        // It turns an add into an adc, which needs flags that were dead.
        "flags: xor %eax, %eax; mov %edi, %ecx; and $16, %ecx; or $0xc0, %ecx; cmp $100, %rdi; mov %cl, 1f+1-flags(%rsi)\n 1: add $5, %eax; ret\n"
        // A store that has always gone elsewhere hits its own block.
        "last_round: xor %eax, %eax\n 1: lea 2048(%rsi), %rcx; lea 2f-1-last_round(%rsi), %rdx; cmp $2, %rdi; cmove %rdx, %rcx\n"
        "  movb $9, (%rcx); add $1, %rax\n 2: dec %rdi; jg 1b; movb $1, (%rdx); ret\n"
        // Data directly after the code.
        "beside: incq 1f-beside(%rsi); dec %rdi; jg beside; mov 1f-beside(%rsi), %rax; ret\n 1: .quad 0\n"
        "caller: xor %eax, %eax\n 1: call 2f; lea 2f(%rip), %rcx; call *%rcx; dec %rdi; jg 1b; ret\n 2: add $1, %rax\n caller_step: ret\n"
        "spin: movb $1, 2048(%rsi); spin_jump: jmp spin; mov $77, %eax; ret\n"
        "end:");

static char *code;

static void put(char *from, char *to) { memcpy(code, from, to - from); }

static void show(const char *name) {
  long total = 0;
  for (int i = 0; i < 3; i++)
    total = total * 1000 + ((function *)code)(HOT, code);
  printf("%s %ld\n", name, total);
}

static char *map(char *at, int flags) { return mmap(at, 2 * PAGE, ALL, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0); }

static void *release(void *unused) {
  while (!((volatile char *)code)[2048]) {}
  for (volatile int i = 0; i < 200000; i++) {}
  ((volatile char *)code)[spin_jump + 1 - spin] = 0;
  return unused;
}

int main(void) {
  code = map(NULL, 0);
  put(sum, next_step);
  ((function *)code)(100000, code);
  char *step = code + (sum_step - 1 - sum);
  show("first");
  *step = 2, show("store");

  int ends[2];
  pipe(ends), write(ends[1], "\3", 1), read(ends[0], step, 1), show("read");

  mprotect(code, PAGE, PROT_READ | PROT_EXEC), show("sealed");
  mprotect(code, PAGE, PROT_READ | PROT_WRITE), *step = 4, mprotect(code, PAGE, PROT_READ | PROT_EXEC), show("mprotect");
  map(code, MAP_FIXED), put(sum, next_step), show("mapped again");
  int file = open("code", O_RDWR | O_CREAT, 0700);
  write(file, code, PAGE), pwrite(file, "\5", 1, step - code), mmap(code, PAGE, ALL, MAP_PRIVATE | MAP_FIXED, file, 0), show("file");
  *step = 7, show("private"), madvise(code, PAGE, MADV_DONTNEED), show("discarded");

  for (int ends_with = 0; ends_with < 2; ends_with++) {
    int status;
    fflush(stdout);
    if (fork() == 0) {
      show("inherited"), *step = 6, show("child"), fflush(stdout);
      if (ends_with)
        mprotect(code, PAGE, PROT_READ), show("not executable");
      _exit(0);
    }
    wait(&status), printf("%d\n", status & 127), show("parent");
  }

  put(next_step, flags), show("next instruction");
  put(flags, last_round);
  for (long i = 0, total = 0; i < HOT; i++)
    if (total += ((function *)code)(i, code), i % 50 == 0)
      printf("flags %ld\n", total);
  put(last_round, beside), show("last round");
  put(beside, caller), show("beside");
  put(caller, spin), show("caller"), code[caller_step - 1 - caller] = 3, show("callee");

  put(spin, end), code[2048] = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, release, NULL), show("thread"), pthread_join(thread, NULL);

  // Each of its instructions in turn lies in two pages, and in two mappings.
  mprotect(code + PAGE, PAGE, ALL), madvise(code + PAGE, PAGE, MADV_DONTFORK);
  code += PAGE;
  for (int i = 1; i < next_step - sum; i++)
    code--, put(sum, next_step), show("straddling"), code[sum_step - 1 - sum] = i, show("changed");
}
