package main

// A subject is some of Debian's source with a driver, and the input that every tool starts from.
type subject struct {
	source, driver string
	generate       string // a command that makes more of the source
	arguments      string // for the compiler
	start          string
}

func cjson() subject {
	return subject{source: "cjson", driver: "cjson.c", arguments: "cJSON.c", start: `{"name":"a\tb","sizes":[1,2.5,null],"open":true}`}
}

func libyaml() subject {
	return subject{
		source: "libyaml", driver: "libyaml.c", start: "name: \"a b\"\nsizes: [1, 2]\nitems:\n  - one\n  - two\n",
		arguments: `-Iinclude -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=2 -DYAML_VERSION_PATCH=5 -DYAML_VERSION_STRING="0.2.5" ` +
			"src/api.c src/reader.c src/scanner.c src/parser.c src/loader.c",
	}
}

func animation() string {
	return gifFile(2, gifControl(1), gifFrame(2, 0, "\x00\x01\x01\x00"), gifControl(1), gifFrame(2, 0, "\x01\x00\x00\x01"))
}

func giflib(arguments string) subject {
	return subject{source: "giflib", driver: "giflib.c", start: animation(), arguments: "dgif_lib.c gifalloc.c openbsd-reallocarray.c " + arguments}
}

func stbImage(format, start string) subject {
	return subject{source: "libstb", driver: "stb_image.c", arguments: "-DSTBI_ONLY_" + format, start: start}
}

func stb(library, start string) subject {
	return subject{source: "libstb", driver: library + ".c", arguments: "-I.", start: start}
}

func libcue() subject {
	return subject{
		source: "libcue", driver: "libcue.c", start: cueSheet("01"),
		generate:  "bison -d -o cue_parser.c cue_parser.y && flex -o cue_scanner.c cue_scanner.l",
		arguments: "cd.c cdtext.c rem.c time.c cue_parser.c cue_scanner.c",
	}
}

func ncompress() subject {
	return subject{
		source: "ncompress", driver: "ncompress.c", start: compressedFile('a', 'b', 257, 259, 'c', '\n'),
		arguments: `-DDIRENT -DUTIME_H -DLSTAT -DNOFUNCDEF -DCOMPILE_DATE="unknown"`,
	}
}
