// Linked with --wrap=main, this lets AFL++ fuzz the arguments and standard input of a program. It is not instrumented.
//
// With SPLIT_IN=DIRECTORY, standard input is split: arguments, each ended by a zero byte, then an empty one, then the
// program's standard input. The program runs in DIRECTORY, which is emptied and gets the files A and B.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { max_input = 1 << 20, max_args = 32 };

int __real_main(int argc, char **argv, char **envp);

static void empty_directory(int parent, const char *name) {
	fchmodat(parent, name, 0755, 0);
	DIR *dir = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
	if (!dir)
		return;
	for (struct dirent *entry; (entry = readdir(dir));) {
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		if (entry->d_type == DT_DIR)
			empty_directory(dirfd(dir), entry->d_name);
		unlinkat(dirfd(dir), entry->d_name, entry->d_type == DT_DIR ? AT_REMOVEDIR : 0);
	}
	closedir(dir);
}

static void make_file(const char *name, const char *data, size_t size) {
	int file = creat(name, 0644);
	write(file, data, size);
	close(file);
}

int __wrap_main(int argc, char **argv, char **envp) {
	static char input[max_input + 1], *args[max_args + 1];
	const char *directory = getenv("SPLIT_IN");
	if (!directory)
		return __real_main(argc, argv, envp);

	ssize_t size = read(0, input, max_input);
	char *rest = input, *end = input + (size > 0 ? size : 0);
	args[0] = argv[0];
	for (argc = 1; rest < end && *rest && argc < max_args; rest += strlen(rest) + 1)
		args[argc++] = rest;
	rest = rest < end ? rest + 1 : end;

	int stream = memfd_create("stdin", 0);
	pwrite(stream, rest, end - rest, 0);
	dup2(stream, 0);
	close(stream);

	mkdir(directory, 0755);
	empty_directory(AT_FDCWD, directory);
	if (chdir(directory))
		abort();
	make_file("A", rest, end - rest);
	make_file("B", "hello\nworld\n", 12);
	return __real_main(argc, args, envp);
}
