// Parses JSON, and prints it again.
#include "cJSON.h"
#include "driver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	cJSON *value = cJSON_ParseWithLength((const char *)data, size);
	if (value)
		free(cJSON_PrintUnformatted(value));
	cJSON_Delete(value);
	return 0;
}
