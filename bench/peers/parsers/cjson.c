// Parses JSON.
#include <cjson/cJSON.h>

#include "main.h"

static int parse(const unsigned char *data, size_t size) {
	cJSON *value = cJSON_ParseWithLength((const char *)data, size);
	cJSON_Delete(value);
	return !value;
}
