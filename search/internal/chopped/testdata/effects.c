// Each scenario calls functions whose names start with skip_, and then comes to met on some input.
// It comes to wrong only if an effect of one of those calls is lost.
#include <errno.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))

APART void met(void) {}
APART void wrong(void) {}

static unsigned char in[4];
static volatile int global, other, table[8];
static char *volatile block;
static jmp_buf escape;

APART void expect(int holds) {
  if (!holds)
    wrong();
  else if (in[0] == 'x')
    met();
}

struct pair {
  long first, second;
};

struct node {
  struct node *next;
  int value;
};

APART int skip_add(int x, int y) { return x + y; }
APART int skip_same(int x) { return x; }
APART double skip_half(int x) { return x / 2.0; }
APART long double skip_third(int x) { return x / 3.0L; }
APART struct pair skip_pair(int x) { return (struct pair){x, x + 1}; }
APART size_t skip_length(const char *s) { return strlen(s); }
APART void skip_set(int x) { global = x; }
APART void skip_set_if(int x) {
  if (x > 100)
    global = x;
}
APART void skip_copy(void) { other = global + 1; }
APART void skip_table(int x) {
  for (int i = 0; i < 8; i++)
    table[i] = x + i;
}
APART void skip_text(char *to, int x) { strcpy(to, x == 'x' ? "yes" : "no"); }
APART void skip_close(void) { close(99); }
APART void skip_read(void) {
  char c;
  read(0, &c, 1);
}
APART void skip_print(int x) { puts(x == 'x' ? "found" : "lost"); }
APART void skip_exit(int x) {
  if (x != 77)
    exit(3);
}
// A call of longjmp that the graph shows would not be skipped.
static void (*volatile jump)(struct __jmp_buf_tag *, int) = longjmp;
APART void skip_jump(int x) {
  global = 1;
  if (x == 'x')
    jump(escape, 1);
}
APART void skip_map(void) {
  block = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  block[9] = 9;
}
APART void skip_allocate(int size) { block = calloc(1, size); }
APART void skip_poke(int x) { block[1] = x; }
APART void skip_free(void) { free(block); }
APART void skip_grow(void) { block = realloc(block, 100); }
APART void skip_push(struct node **list, int value) {
  struct node *node = malloc(sizeof *node);
  *node = (struct node){*list, value};
  *list = node;
  if (node->next)
    node->next->value++;
}
APART void skip_two(int size, char **first, char **second) {
  *first = malloc(size);
  *second = malloc(8);
  (*second)[0] = 5;
}
APART int skip_busy(void) {
  int count = 0;
  for (int i = 0; i < 4; i++)
    if (in[i] > 'a')
      table[count++] = i;
  return count;
}
APART void skip_through(void (*callback)(int)) { callback(1); }

APART void result(void) { expect(skip_same(skip_add(in[0], 1)) == in[0] + 1); }
APART void floating(void) { expect(skip_half(7) == 3.5 && skip_third(9) == 3); }
APART void pair(void) { expect(skip_pair(in[0]).second == in[0] + 1); }
APART void tail_call(void) { expect(skip_length("four") == 4); }
APART void copied_result(void) {
  other = skip_busy();
  expect(1);
}
APART void written_result(void) {
  int fds[2];
  char sent = skip_add(2, 3), got;
  pipe(fds);
  write(fds[1], &sent, 1);
  read(fds[0], &got, 1);
  expect(got == 5);
}
APART void latest_store(void) {
  skip_set(1);
  skip_set_if(in[0]);
  expect(global == (in[0] > 100 ? in[0] : 1));
}
APART void earlier_value(void) {
  skip_set(1);
  skip_copy();
  global = 7;
  expect(other == 2 && global == 7);
}
APART void symbolic_load(void) {
  skip_table(3);
  expect(table[in[1] % 8] == 3 + in[1] % 8);
}
APART void symbolic_store(void) {
  skip_table(3);
  table[in[1] % 8] = 0;
  expect(table[2] == (in[1] % 8 == 2 ? 0 : 5));
}
APART void summary(void) {
  char text[8] = "";
  skip_text(text, in[0]);
  expect(!strcmp(text, "yes") == (in[0] == 'x'));
}
APART void error_number(void) {
  errno = 0;
  skip_close();
  expect(errno == EBADF);
}
APART void file_offset(void) {
  char c;
  skip_read();
  expect(read(0, &c, 1) == 0);
}
APART void exits(void) {
  skip_exit(in[1]);
  skip_exit(in[2] + 1);
  expect(1);
}
APART void jumps(void) {
  if (setjmp(escape)) {
    expect(global == 1);
    return;
  }
  skip_jump(in[0]);
  if (global != 1 || in[0] == 'x')
    wrong();
}
APART void maps(void) {
  skip_map();
  expect(block[9] == 9);
}
APART void forks(void) {
  int status;
  skip_set(4);
  if (!fork())
    _exit(global);
  wait(&status);
  expect(WEXITSTATUS(status) == 4);
}
APART void list(void) {
  struct node *head = 0;
  for (int i = 0; i < 3; i++)
    skip_push(&head, in[i]);
  expect(head->next->next->value == in[0] + 1 && head->value == in[2] && !head->next->next->next);
}
APART void grows(void) {
  block = malloc(4);
  block[0] = 3;
  skip_poke(6);
  skip_grow();
  block = realloc(block, 200);
  expect(block[0] == 3 && block[1] == 6);
}
APART void same_addresses(void) {
  char *first, *second;
  skip_two(in[1] + 1, &first, &second);
  char *volatile seen = second;
  if (in[1] < 9)
    expect(seen[0] == 5 && first != seen);
}
APART void allocator(void) {
  void *aligned;
  volatile size_t huge = -1;
  skip_allocate(8);
  expect(!posix_memalign(&aligned, 256, 10) && (size_t)aligned % 256 == 0 && malloc_usable_size(aligned) >= 10 &&
         !malloc(huge) && !calloc(huge / 2 + 2, 2) && !realloc(aligned, huge) && !realloc(aligned, 0));
}

// These have other outcomes than met.
APART void called_back(int x) { global = x; }
APART void callback(void) { skip_through(called_back); }
APART void prints(void) { skip_print(in[0]); }
APART void status(void) { exit(skip_add(in[0], 1)); }
APART void overflow(void) {
  skip_allocate(8);
  block[in[0] == 'x' ? 8 : 7] = 1;
}
APART void after_free(void) {
  block = malloc(8);
  skip_free();
  if (in[0] == 'x')
    global = block[0];
}
APART void sites(void) {
  skip_set(1); // first site
  skip_set(2);
  latest_store();
}

#define SCENARIO(name) if (!strcmp(argv[1], #name)) name();

int main(int argc, char **argv) {
  if (argc != 2 || read(0, in, sizeof in) != sizeof in)
    return 1;
  SCENARIO(result) SCENARIO(floating) SCENARIO(pair) SCENARIO(tail_call) SCENARIO(copied_result)
  SCENARIO(written_result) SCENARIO(latest_store) SCENARIO(earlier_value) SCENARIO(symbolic_load)
  SCENARIO(symbolic_store) SCENARIO(summary) SCENARIO(error_number) SCENARIO(file_offset) SCENARIO(exits)
  SCENARIO(jumps) SCENARIO(maps) SCENARIO(forks) SCENARIO(list) SCENARIO(grows) SCENARIO(same_addresses)
  SCENARIO(allocator) SCENARIO(callback) SCENARIO(prints) SCENARIO(status) SCENARIO(overflow)
  SCENARIO(after_free) SCENARIO(sites)
  return 0;
}
