// Decodes a file as a simplified certificate, and encodes it again.
#include <libtasn1.h>
#include <stdio.h>

#include "certificate.h"

int main(int argc, char **argv) {
	static char der[1 << 16], error[ASN1_MAX_ERROR_DESCRIPTION_SIZE];
	FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
	asn1_node types = NULL, certificate = NULL;
	if (!file || asn1_array2tree(definitions, &types, error) || asn1_create_element(types, "Bench.Certificate", &certificate))
		return 2;
	int size = fread(der, 1, sizeof der, file);
	if (asn1_der_decoding(&certificate, der, size, error))
		return 1;
	size = sizeof der;
	return asn1_der_coding(certificate, "", der, &size, error) != ASN1_SUCCESS;
}
