// Loads each YAML document of a file.
#include <stdio.h>
#include <yaml.h>

int main(int argc, char **argv) {
	FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
	yaml_parser_t parser;
	if (!file || !yaml_parser_initialize(&parser))
		return 2;
	yaml_parser_set_input_file(&parser, file);
	yaml_document_t document;
	while (yaml_parser_load(&parser, &document)) {
		if (!yaml_document_get_root_node(&document))
			return 0;
		yaml_document_delete(&document);
	}
	return 1;
}
