// A function's name says how it is to be called: sized_ with bytes and their number, text_ with a string, other_ not at all.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

struct vector { int *items; size_t count; };
struct box { int width, height; };
struct slice { const char *data; size_t size; };
struct reversed { size_t size; const char *data; };
int table[16], *current;
char letters[64];

APART int sized_checked(const uint8_t *data, size_t size) { return size > 2 && data[0] == 'F' ? *current : 0; }
APART int sized_unchecked(const uint8_t *data, size_t size) { return *(const int *)data + data[size]; }
APART int sized_forwarding(const void *data, size_t size) { return sized_checked(data, size); }
APART int sized_by_int(const char *data, int size) { return size >= 4 && *(const int *)data == 7; }
APART int sized_wild(const char *data, size_t size) { return size < 8 ? 0 : **(int **)data; }
APART int sized_compared(const char *data, size_t size) { return size >= 6 && !memcmp(data, "header", 6) ? table[size] : 0; }
APART int sized_copied(const char *data, size_t size) {
  char *copy = malloc(size + 1);
  memcpy(copy, data, size);
  copy[size] = 0;
  return puts(copy);
}
APART int sized_summed(const uint8_t *data, size_t size) {
  int sum = 0;
  for (size_t i = 0; i < size; i++) sum += data[i] == 'a' ? 1 : table[data[i]];
  return sum;
}
APART int sized_slice(struct slice s) { return s.size ? s.data[0] : 0; }

APART int text_measured(const char *text) { return strlen(text) > 3; }
APART int text_scanned(const char *text) {
  int count = 0;
  while (*text) count += *text++ == ' ';
  return count;
}
APART int text_converted(const char *text) { return table[atoi(text)]; }

APART int other_none(void) { return *current; }
APART int other_index(int i) { return table[i]; }
APART int other_long(long i) { return table[i]; }
APART int other_letter(long i) { return letters[i]; }
APART int other_numbers(int a, int b) { return a / b; }
APART int other_main(int argc, char **argv) { return argc > 1 ? puts(argv[1]) : 0; }
APART int other_strings(const char *a, const char *b) { return strcmp(a, b) == 0; }
APART int other_result(const char *data, size_t size, int *result) { return *result = size && data[0]; }
APART int other_callback(const char *data, size_t size, int (*visit)(int)) { return size ? visit(data[0]) : 0; }
APART int other_context(struct vector *v, const char *data, size_t size) { return size ? v->items[0] = data[0] : 0; }
APART int other_element(struct vector *v, size_t i) { return v->items[i]; }
APART int other_area(struct box *b) { return b->width * b->height; }
APART int other_scaled(struct box *b, int by) { return b->height * by; }
APART int other_reversed(struct reversed s) { return s.size ? s.data[0] : 0; }
APART int other_list(char **words) { return strlen(words[0]); }

int main(int argc, char **argv) { return puts(argv[argc - 1]); }
