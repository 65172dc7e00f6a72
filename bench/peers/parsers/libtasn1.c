// Decodes a simplified certificate.
#include <libtasn1.h>

#include "../../seeds/subjects/certificate.h"
#include "main.h"

static asn1_node types;
static char error[ASN1_MAX_ERROR_DESCRIPTION_SIZE];

__attribute__((constructor)) static void define(void) { asn1_array2tree(definitions, &types, error); }

static int parse(const unsigned char *data, size_t size) {
	asn1_node certificate = NULL;
	asn1_create_element(types, "Bench.Certificate", &certificate);
	int failed = asn1_der_decoding(&certificate, data, size, error) != ASN1_SUCCESS;
	asn1_delete_structure(&certificate);
	return failed;
}
