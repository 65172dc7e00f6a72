// A custom mutator for AFL++ that hands out the inputs of the file $MUTANTS in turn. Each follows its size, in two bytes.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct list {
	unsigned char *first, *next, *end;
};

void *afl_custom_init(void *afl, unsigned seed) {
	struct list *list = malloc(sizeof *list);
	int file = open(getenv("MUTANTS"), O_RDONLY);
	off_t size = lseek(file, 0, SEEK_END);
	list->first = list->next = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_POPULATE, file, 0);
	list->end = list->first + size;
	return list;
}

size_t afl_custom_fuzz(struct list *list, unsigned char *parent, size_t parent_size, unsigned char **out) {
	size_t size = list->next[0] | list->next[1] << 8;
	*out = list->next + 2;
	list->next = *out + size < list->end ? *out + size : list->first;
	return size;
}

// Long turns leave AFL++ the least to do between runs.
unsigned afl_custom_fuzz_count(void) { return 10000; }

void afl_custom_deinit(void) {}
