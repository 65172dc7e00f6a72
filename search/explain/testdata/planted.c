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
	}
	add("a");
	release(find("a"));
	return 0;
}
