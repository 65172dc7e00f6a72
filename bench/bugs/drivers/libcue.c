// Parses a cue sheet.
#include "driver.h"
#include "libcue.h"

int yylex_destroy(void);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	char *text = string_of(data, size);
	Cd *disc = cue_parse_string(text);
	if (disc)
		cd_delete(disc);
	yylex_destroy(); // or the scanner would start where the last input left it
	free(text);
	return 0;
}
