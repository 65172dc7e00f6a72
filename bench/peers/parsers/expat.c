// Parses XML, with namespaces.
#include <expat.h>

#include "main.h"

static void open_element(void *depth, const char *name, const char **attributes) { ++*(int *)depth; }
static void close_element(void *depth, const char *name) { --*(int *)depth; }

static int parse(const unsigned char *data, size_t size) {
	int depth = 0;
	XML_Parser parser = XML_ParserCreateNS(NULL, '|');
	XML_SetHashSalt(parser, 1); // or AFL++ would take the edges to be unstable
	XML_SetUserData(parser, &depth);
	XML_SetElementHandler(parser, open_element, close_element);
	int failed = XML_Parse(parser, (const char *)data, size, 1) != XML_STATUS_OK;
	XML_ParserFree(parser);
	return failed;
}
