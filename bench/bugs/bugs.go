package main

import (
	"slices"
	"strings"
)

// A bug is one memory error in a subject. The list was fixed before any tool had run on it.
type bug struct {
	name, kind string
	subject
	origin  string // of a real one
	without string // a patch of Debian's that is left out
	edits   []edit // these seed it, or mend another that would hide it
	place   string // a pattern for a function among the sanitizer's three innermost frames
	proof   string // an input on which the sanitizer fires there

	isHeldOut bool
}

// An edit replaces the first occurrence of a text.
type edit struct{ file, old, new string }

// bugs holds out every third.
func bugs() []bug {
	all := slices.Concat(realBugs(), seededBugs())
	for i := range all {
		all[i].isHeldOut = i%3 == 2
	}
	return all
}

func realBugs() []bug {
	const clearCode = 256
	pixel := gifFrame(1, 0, "\x00")
	return []bug{
		{
			name: "cjson-comma", kind: "heap read", subject: cjson(), origin: "cJSON's issue 800", without: "0002-Fix-heap-buffer-overflow.patch",
			place: "parse_string", proof: `{"a":1,`,
		},
		{
			name: "gif2rgb-colour", kind: "heap read", origin: "open in Debian 12",
			subject: giflib("-DTO_RGB egif_lib.c gif_hash.c gif_err.c quantize.c getarg.c qprintf.c"),
			place:   "DumpScreen2RGB", proof: gifFile(1, gifFrame(1, 0, "\x03")),
		},
		{
			name: "giflib-control", kind: "heap write", origin: "CVE-2026-26740", without: "CVE-2026-26740.patch",
			subject: giflib("-DDELAY egif_lib.c gif_hash.c"),
			place:   "EGifGCBToExtension", proof: gifFile(1, "!\xf9\x01\x00\x00", pixel),
		},
		{
			name: "pic-failure", kind: "null read", subject: stbImage("PIC", picFile(8)), origin: "open in Debian 12",
			place: "stbi__convert_format", proof: picFile(7),
		},
		{
			name: "gif-disposal", kind: "heap read", subject: stbImage("GIF", animation()), origin: "open in Debian 12",
			edits: []edit{{"stb_image.h", "stride = g.w * g.h * 4;", "stride = g.w * g.h * 4; if (!stride) break;"}},
			place: "stbi__gif_load_next", proof: gifFile(1, pixel, gifControl(3), pixel, pixel),
		},
		{
			name: "gif-empty", kind: "double free", subject: stbImage("GIF", animation()), origin: "open in Debian 12",
			edits: []edit{{"stb_image.h", "two_back = out - 2 * stride;", "two_back = 0;"}},
			place: "stbi__load_gif_main(_outofmem)?", proof: gifFile(0, gifFrame(0, 0, ""), gifFrame(0, 0, "")),
		},
		{
			name: "pnm-depth", kind: "heap read", subject: stbImage("PNM", "P6\n2 1\n255\nrgbRGB"), origin: "open in Debian 12",
			place: "stbi__convert_16_to_8", proof: "P6\n2 1\n65535\nrrggbbRRGGBB",
		},
		{
			name: "vorbis-comment", kind: "heap write", subject: stb("stb_vorbis", vorbisFile(1)), origin: "open in Debian 12",
			place: "start_decoder|vorbis_deinit", proof: vorbisFile(1<<29 + 1),
		},
		{
			name: "include-name", kind: "stack write", origin: "open in Debian 12",
			subject: stb("stb_include", "int a;\n#inject\n#include \"a.h\"\nint b;\n"),
			place:   "stb_include_(file|string)", proof: "#include \"" + strings.Repeat("a", 230) + "\"\n",
		},
		{
			name: "lexer-quote", kind: "heap read", origin: "open in Debian 12",
			subject: stb("stb_c_lexer", "int main(void) { /* greet */ return puts(\"hi\\n\") + 'a' >= 0x10; }\n"),
			place:   "stb_c_lexer_get_token", proof: `"open`,
		},
		{
			name: "libcue-index", kind: "wild write", subject: libcue(), origin: "CVE-2023-43641", without: "CVE-2023-43641.patch",
			place: "track_set_index", proof: cueSheet("4000000000"),
		},
		{
			name: "compress-message", kind: "global read", subject: ncompress(), origin: "open in Debian 12",
			place: "decompress", proof: compressedFile('a', clearCode, 0, 0, 0, 0, 0, 0, 500, 0),
		},
	}
}

func seededBugs() []bug {
	const interlaced = 0x40
	hdr := stbImage("HDR", hdrFile("made by hand", 8))
	png := stbImage("PNG", pngFile(2, 0))
	return []bug{
		{
			name: "hdr-line", kind: "stack write", subject: hdr,
			edits: []edit{{"stb_image.h", "len == STBI__HDR_BUFLEN-1", "len == STBI__HDR_BUFLEN"}},
			place: "stbi__hdr_gettoken", proof: hdrFile(strings.Repeat("a", 1100), 8),
		},
		{
			name: "cjson-escape", kind: "heap write", subject: cjson(),
			edits: []edit{{"cJSON.c", "escape_characters += 5;", "escape_characters += 4;"}},
			place: "print_string_ptr", proof: `"` + strings.Repeat(`\u0001`, 48) + `"`,
		},
		{
			name: "hdr-run", kind: "heap write", subject: hdr,
			edits: []edit{{"stb_image.h", "count > nleft", "count > nleft + 1"}},
			place: "stbi__hdr_load", proof: hdrFile("", 9),
		},
		{
			name: "png-filter", kind: "global read", subject: png,
			edits: []edit{{"stb_image.h", "filter > 4", "filter > 5"}},
			place: "stbi__create_png_image_raw", proof: pngFile(2, 5),
		},
		{
			name: "yaml-anchor", kind: "use after free", subject: libyaml(),
			edits: []edit{{"src/loader.c", "yaml_free(anchor);\n            return yaml_parser_load_node_add", "yaml_free(alias_data->anchor);\n            return yaml_parser_load_node_add"}},
			place: "yaml_parser_(delete_aliases|load_alias|register_anchor)", proof: "[&a 1, *a]",
		},
		{
			name: "bmp-palette", kind: "stack write", subject: stbImage("BMP", bmpFile(2)),
			edits: []edit{{"stb_image.h", "psize == 0 || psize > 256", "psize == 0 || psize > 256 * 4"}},
			place: "stbi__bmp_load", proof: bmpFile(257),
		},
		{
			name: "tga-index", kind: "heap read", subject: stbImage("TGA", tgaFile("\x00\x01\x01\x00")),
			edits: []edit{{"stb_image.h", "pal_idx >= tga_palette_len", "pal_idx > tga_palette_len"}},
			place: "stbi__tga_load", proof: tgaFile("\x00\x01\x02\x00"),
		},
		{
			name: "png-palette", kind: "stack write", subject: png,
			edits: []edit{{"stb_image.h", "c.length > 256*3", "c.length > 256*4"}},
			place: "stbi__parse_png_file", proof: pngFile(257, 0),
		},
		{
			name: "jpeg-bits", kind: "global read", subject: stbImage("JPEG", jpegFile(2)),
			edits: []edit{{"stb_image.h", "t < 0 || t > 15", "t < 0"}},
			place: "stbi__extend_receive", proof: jpegFile(17),
		},
		{
			name: "yaml-string", kind: "heap write", subject: libyaml(),
			edits: []edit{{"src/yaml_private.h", "(string).pointer+5 <", "(string).pointer+2 <"}},
			place: "yaml_parser_scan_[a-z_]+", proof: strings.Repeat("a", 13) + "\U0001F600",
		},
		{
			name: "giflib-interlace", kind: "heap write", subject: giflib(""),
			edits: []edit{{"dgif_lib.c", "j < sp->ImageDesc.Height;", "j <= sp->ImageDesc.Height;"}},
			place: "DGifDecompressLine", proof: gifFile(2, gifFrame(2, interlaced, "\x00\x01\x01\x00")),
		},
		{
			name: "cjson-array", kind: "use after free", subject: cjson(),
			edits: []edit{{"cJSON.c", "goto fail; /* expected end of array */", "item->child = head; goto fail;"}},
			place: "cJSON_Delete", proof: "[1}",
		},
	}
}
