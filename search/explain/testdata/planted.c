// Each function that main calls has one fault. A comment names the lines at which it could well be mended.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define APART __attribute__((noipa))

struct node { struct node *next; char *name; int size; };
static struct node *nodes, *current;
static char line[64];

APART static void *allocate(size_t size) {
	void *block = calloc(1, size);
	if (!block)
		exit(2);
	return block;
}

APART static void release(struct node *n) {
	free(n);
}

APART static struct node *add(char *name) {
	struct node *n = allocate(sizeof *n);
	n->name = name;
	n->next = nodes;
	return nodes = n;
}

APART static struct node *find(const char *name) {
	for (struct node *n = nodes; n; n = n->next)
		if (n->name[0] == name[0])
			return n;
	return NULL;
}

APART static int size_of(struct node *n) {
	return n->size;
}

APART static int choose(const char *name) {
	current = find(name); // mend: lookup
	return 0;
}

APART static int lookup(void) {
	add("a");
	find("a")->size = 1;
	choose(line + 1);
	puts("chosen");
	puts("and now");
	puts("measured");
	return size_of(current) + 1;
}

APART static void parse_size(struct node *n) {
	int size;
	if (sscanf(line + 1, "%d", &size) != 1) // mend: index
		exit(1);
	puts("a size");
	puts("has been");
	puts("read");
	if (size < 0) // mend: index
		exit(1);
	n->size = size;
}

APART static void mark(struct node *n) {
	n->name[size_of(n)] = 1;
}

APART static int index_too_large(void) {
	struct node *n = add(allocate(16)); // mend: index
	parse_size(n);
	mark(n);
	release(n);
	return 0;
}

APART static void parse_count(struct node *n) {
	n->size = atoi(line + 1); // mend: loop
}

APART static void fill(struct node *n) {
	for (int i = 0; i < n->size; i++)
		n->name[i] = i;
}

APART static int loop_too_long(void) {
	struct node *n = add(allocate(16));
	parse_count(n);
	fill(n);
	return 0;
}

APART static void drop(void) {
	struct node *n = nodes;
	nodes = n->next;
	release(n); // mend: stale
}

APART static int stale_pointer(void) {
	add("a");
	current = add("b");
	if (line[1] == '-')
		drop();
	return size_of(current) + 1;
}

APART static void close_list(struct node *last) {
	if (line[1] != 'c') { // mend: short
		struct node *n = malloc(sizeof *n);
		if (!n)
			exit(2);
		n->size = last->size;
		n->name = last->name;
		n->next = NULL;
		last->next = n;
	} else
		exit(0);
}

APART static int short_list(void) {
	struct node *first = add("a");
	close_list(first);
	return first->next->next->size;
}

APART static struct node *make_bare(void) {
	struct node *n = allocate(sizeof *n); // mend: unset
	n->size = 1;
	return n;
}

APART static int unset_field(void) {
	current = line[1] == 'b' ? make_bare() : add("a");
	return strlen(current->name) + 1;
}

static double limit;

APART static void parse_limit(void) {
	limit = strtod(line + 1, NULL);
	puts("a limit");
	puts("has been");
	puts("read");
	if (limit < 1 || limit > 100) // mend: recursion
		exit(1);
}

APART static int halve(double from, double to) {
	if (to - from < 1)
		return 0;
	return halve(from, (from + to) / 2) + 1;
}

APART static int endless_recursion(void) {
	parse_limit();
	return halve(size_of(add("a")), limit); // mend: recursion
}

static unsigned char *cursor = (unsigned char *)line + 1;
struct table { int first, rest[3]; };
static struct { struct table *tables; int chosen, count; } header;

APART static int next_byte(void) {
	return *cursor++;
}

APART static int next_word(void) {
	int low = next_byte();
	return low + (next_byte() << 8);
}

APART static void parse_header(void) {
	header.chosen = next_byte(); // mend: field
	puts("a field");
	puts("has been");
	puts("read");
	header.count = next_word(); // mend: stride
	next_word();
	next_word();
}

APART static int entry_of(struct table *t, int i) {
	return t->rest[i];
}

APART static int pointer_too_far(void) {
	header.tables = allocate(2 * sizeof *header.tables);
	parse_header();
	return entry_of(header.tables + header.chosen, size_of(add("a"))) + 1;
}

APART static void clear(int *to, int count) {
	do
		*to++ = 0;
	while (--count);
}

APART static int stride_too_long(void) {
	parse_header();
	clear(allocate(16), header.count);
	return 0;
}

// An interpreter, whose values are numbers or texts.
static long constants[4], operands[4];

APART static long literal(void) { return atol(line + 1); }
APART static void compile(void) { constants[0] = literal(); }
APART static long constant(int i) { return constants[i]; }
APART static void push(long value) { operands[0] = value; }
APART static long pop(void) { return operands[0]; }
APART static int initial(const char *text) { return *text; }
APART static int is_upper(const char *text) { return initial(text) < 'a'; }
APART static int is_title(const char *text) { return is_upper(text) + 1; }

APART static int builtin_title(void) {
	char *text = (char *)pop();
	puts("an operand");
	puts("has been");
	puts("taken");
	if (puts("and then") < 0) // mend: handler
		exit(1);
	puts("it");
	puts("is used");
	return is_title(text) + 1; // mend: handler
}

static int (*volatile builtin)(void) = builtin_title;

APART static int interpret(void) {
	compile();
	push(constant(0));
	return builtin() + 1;
}

APART static void parse_rename(struct node *n) {
	n->name = NULL;
	puts("a record");
	puts("has been");
	puts("begun");
	if (line[1] != 'r') // mend: record
		exit(1);
}

APART static int incomplete_record(void) {
	struct node *n = add("a");
	parse_rename(n);
	return is_title(n->name) + 1;
}

int main(void) {
	if (!fgets(line, sizeof line, stdin))
		return 1;
	switch (line[0]) {
	case 'l': return lookup();
	case 'i': return index_too_large();
	case 'f': return loop_too_long();
	case 's': return stale_pointer();
	case 'p': return short_list();
	case 'u': return unset_field();
	case 'r': return endless_recursion();
	case 'T': return pointer_too_far();
	case 'W': return stride_too_long();
	case 'H': return interpret();
	case 'N': return incomplete_record();
	}
	add("a");
	release(find("a"));
	return 0;
}
