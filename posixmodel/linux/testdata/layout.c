#include "show.h"

extern char end;
static char zeros[10000];
static int initialised = 7;

int main(int argc, char **argv, char **env) {
	SHOW(main), SHOW(&end), SHOW(initialised + zeros[0] + zeros[9999]);
	SHOW(getauxval(AT_PHDR)), SHOW(getauxval(AT_PHNUM)), SHOW(getauxval(AT_ENTRY)), SHOW(getauxval(AT_BASE));
	SHOW(getauxval(AT_PAGESZ)), SHOW(getauxval(AT_EUID)), SHOW(getauxval(AT_SECURE)), SHOW(getauxval(AT_RANDOM));
	puts((char *)getauxval(AT_EXECFN)), puts((char *)getauxval(AT_PLATFORM));
	for (int i = 0; i < argc; i++)
		printf("%p '%s'\n", argv[i], argv[i]);
	for (; *env; env++)
		printf("%p %s\n", *env, *env);
}
