// Loads the first YAML document.
#include <yaml.h>

#include "main.h"

static int parse(const unsigned char *data, size_t size) {
	yaml_parser_t parser;
	yaml_document_t document;
	yaml_parser_initialize(&parser);
	yaml_parser_set_input_string(&parser, data, size);
	int loaded = yaml_parser_load(&parser, &document);
	if (loaded)
		yaml_document_delete(&document);
	yaml_parser_delete(&parser);
	return !loaded;
}
