// A length-prefixed parser that builds a tree, with an over-read of the kind in figure 1 of
// Trabish et al., "Chopped symbolic execution". It is the subject of make bench-chop.
//
//   message = field field field        sender, body and signature
//   field   = 'T' length bytes         whole
//           | 'P' field... 0           in pieces
//   length  = a byte below 0x80, or 0x81 and a byte, or 0x82 and two
//
// The error lies in the parsing, and needs the input's last byte. Nearly all the forks lie in
// building the tree, which has no bearing on it.
// build: gcc -O0; gcc -O2
// check: reach --to crash -- @ --sym-stdin PT\1a? => error=heap-overflow
// check: reach --to crash -- @ --sym-stdin T\1?T\1?T? => verdict=unreachable
// check: reach --to crash --strategy dfs --skip append_value -- @ --sym-stdin 64 => error=heap-overflow
// check: reach --to crash --strategy klee --skip auto -- @ --sym-stdin 64 => error=heap-overflow
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noipa))

enum { WHOLE = 'T', PIECES = 'P', MALFORMED = -1 };
enum { HAS_CONTROL = 1, HAS_WIDE = 2, BAD_UTF8 = 4 };

struct node {
  struct node *next;
  unsigned char *text;
  int size, words, flags;
};

struct field {
  struct node *first, *last;
};

// Copies text into a node, with its case folded and its blanks squeezed, and checks its encoding.
APART void set_text(struct node *node, const unsigned char *from, int size) {
  int awaited = 0, in_word = 0;
  for (int i = 0; i < size; i++) {
    unsigned char c = from[i];
    if (c >= 0x80) {
      node->flags |= HAS_WIDE;
      if (c < 0xc0 ? awaited-- <= 0 : awaited > 0)
        node->flags |= BAD_UTF8;
      if (c >= 0xc0)
        awaited = c < 0xe0 ? 1 : c < 0xf0 ? 2 : 3;
    } else if (c == ' ' || c == '\t') {
      if (in_word)
        node->text[node->size++] = ' ';
      in_word = 0;
      continue;
    } else if (c < ' ') {
      node->flags |= HAS_CONTROL;
      continue;
    } else if (c >= 'A' && c <= 'Z') {
      c += 'a' - 'A';
    }
    node->words += !in_word;
    in_word = 1;
    node->text[node->size++] = c;
  }
  if (awaited > 0)
    node->flags |= BAD_UTF8;
}

APART void append_value(struct field *field, const unsigned char *from, int size) {
  struct node *node = calloc(1, sizeof *node);
  if (!node || !(node->text = malloc(size + 1)))
    abort();
  set_text(node, from, size);
  if (field->last)
    field->last->next = node;
  else
    field->first = node;
  field->last = node;
}

// Returns the length that starts at in, and in *used how many bytes spell it.
APART int get_length(const unsigned char *in, int left, int *used) {
  if (left < 1)
    return MALFORMED;
  int length = in[0];
  *used = 1;
  if (length >= 0x80) {
    int digits = length - 0x80;
    if (digits < 1 || digits > 2 || digits >= left)
      return MALFORMED;
    for (length = 0; digits > 0; digits--)
      length = length << 8 | in[(*used)++];
  }
  return length <= left - *used ? length : MALFORMED;
}

// The parsers return how many bytes they took.
APART int parse_pieces(struct field *field, const unsigned char *in, int size) {
  int at = 0, left = size;
  while (at < size) {
    int tag = in[at], used, length;
    if (tag == 0)
      return at + 1;
    if (tag == PIECES) {
      used = 0;
      length = parse_pieces(field, in + at + 1, left - 1);
    } else if (tag == WHOLE) {
      // The error: left still counts the tag, so a length may start beyond the input.
      length = get_length(in + at + 1, left, &used);
      if (length == MALFORMED || 1 + used + length > left)
        return MALFORMED;
      append_value(field, in + at + 1 + used, length);
    } else {
      return MALFORMED;
    }
    if (length == MALFORMED)
      return MALFORMED;
    at += 1 + used + length;
    left -= 1 + used + length;
  }
  return MALFORMED;
}

APART int parse_field(struct field *field, const unsigned char *in, int left) {
  int used = 0, length = MALFORMED;
  if (left < 1)
    return MALFORMED;
  if (in[0] == PIECES) {
    length = parse_pieces(field, in + 1, left - 1);
  } else if (in[0] == WHOLE) {
    length = get_length(in + 1, left - 1, &used);
    if (length != MALFORMED)
      append_value(field, in + 1 + used, length);
  }
  return length == MALFORMED ? MALFORMED : 1 + used + length;
}

APART void describe(const struct field *field) {
  int words = 0, flags = 0;
  for (struct node *node = field->first; node; node = node->next) {
    words += node->words;
    flags |= node->flags;
  }
  printf("%d words%s\n", words, flags & BAD_UTF8 ? ", badly encoded" : "");
}

int main(void) {
  unsigned char buffer[256];
  int size = read(0, buffer, sizeof buffer), at = 0;
  if (size < 1)
    return 1;
  unsigned char *in = memcpy(malloc(size), buffer, size);
  struct field fields[3] = {0};
  for (int i = 0; i < 3; i++) {
    int taken = parse_field(&fields[i], in + at, size - at);
    if (taken == MALFORMED)
      return 1;
    at += taken;
  }
  for (int i = 0; i < 3; i++)
    describe(&fields[i]);
  return 0;
}
