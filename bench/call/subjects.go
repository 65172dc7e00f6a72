package main

import (
	"debug/elf"
	"slices"
)

const libraryDir = "/usr/lib/x86_64-linux-gnu/"

func heldOut() []string {
	return []string{"libexpat.so.1", "liblzma.so.5", "libpcre2-8.so.0", "libyaml-0.so.2", "libtasn1.so.6"}
}

func tuning() []string {
	return []string{"libz.so.1", "libbz2.so.1", "libpng16.so.16", "libjpeg.so.62", "libsqlite3.so.0", "libxml2.so.2", "libzstd.so.1"}
}

// sample returns ten of a library's functions.
func sample(library string) (chosen []string, err error) {
	const count = 10
	file, err := elf.Open(libraryDir + library)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	var names []string
	for _, s := range symbols {
		if s.Info == elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC) && s.Section != elf.SHN_UNDEF {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for i := range min(count, len(names)) {
		chosen = append(chosen, names[i*len(names)/count])
	}
	return chosen, err
}

// A goal is a result that a call is to have.
type goal struct{ library, call, target string }

func goals() []goal {
	return []goal{
		{"libz.so.1", "uncompress(out:64, &64 then 1..64, sym:16, 16)", "return:0"},
		{"libc.so.6", "inet_pton(10, str:16, out:16)", "return:1"},
	}
}
