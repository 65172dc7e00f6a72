package main

import (
	"bytes"
	"encoding/asn1"
	"fmt"
	"image"
	"image/color/palette"
	"image/gif"
	"image/png"
	"math/rand/v2"
	"slices"
	"time"
)

// A parser is a library of Debian's with a driver in parsers/, and a valid input of about 1 KiB.
type parser struct {
	name, debianPackage, library string
	input                        func() ([]byte, error)
	isHeldOut                    bool // of the tuning
}

// parsers were fixed before anything was measured. Do not add or drop one for its result.
func parsers() []parser {
	return []parser{
		{"expat", "libexpat1-dev", "expat", records(`<?xml version="1.0"?>`+"\n"+`<list xmlns:p="urn:price">`,
			"\n"+` <item id="%d" kind="k%d"><name>part &amp; %d</name><p:cost>%d.50</p:cost></item>`, "</list>"), false},
		{"libyaml", "libyaml-dev", "yaml", records("list:\n", "  - id: %d\n    kinds: [k%d, other]\n    name: \"part %d\"\n    cost: %d.50 # each\n", ""), false},
		{"cjson", "libcjson-dev", "cjson", records("[", `{"id": %d, "kinds": ["k%d", null], "name": "part\n%d", "cost": %d.50},`+"\n", "true]"), false},
		{"libpng", "libpng-dev", "png", func() ([]byte, error) {
			var file bytes.Buffer
			err := png.Encode(&file, picture())
			return file.Bytes(), err
		}, false},
		{"giflib", "libgif-dev", "gif", func() ([]byte, error) {
			var file bytes.Buffer
			err := gif.Encode(&file, picture(), nil)
			return file.Bytes(), err
		}, true},
		{"libtasn1", "libtasn1-6-dev", "tasn1", certificate, true},
	}
}

func records(head, record, tail string) func() ([]byte, error) {
	return func() ([]byte, error) {
		text := []byte(head)
		for i := 1; len(text) < 1000; i++ {
			text = fmt.Appendf(text, record, i, i%3, 7*i, 13*i)
		}
		return append(text, tail...), nil
	}
}

func picture() image.Image {
	const side, colours = 40, 16
	random, picture := rand.New(rand.NewPCG(1, 1)), image.NewPaletted(image.Rect(0, 0, side, side), palette.WebSafe[:colours])
	for i := range picture.Pix {
		picture.Pix[i] = uint8(random.IntN(colours))
	}
	return picture
}

// certificate follows bench/seeds/subjects/certificate.asn.
func certificate() ([]byte, error) {
	type algorithm struct {
		ID         asn1.ObjectIdentifier
		Parameters string
	}
	type extension struct {
		ID    asn1.ObjectIdentifier
		Value []byte
	}
	type body struct {
		Version    int `asn1:"explicit,tag:0"`
		Serial     int
		Issuer     []algorithm `asn1:"set"`
		Expiry     time.Time
		Extensions []extension `asn1:"explicit,tag:3"`
	}
	named := algorithm{asn1.ObjectIdentifier{2, 5, 4, 3}, "A part of the name of an issuer"}
	return asn1.Marshal(struct {
		Body      body
		Algorithm algorithm
		Signature asn1.BitString
	}{
		body{2, 12345, slices.Repeat([]algorithm{named}, 5), time.Unix(1e9, 0).UTC(), slices.Repeat([]extension{{named.ID, make([]byte, 50)}}, 8)},
		named, asn1.BitString{Bytes: make([]byte, 256), BitLength: 2048},
	})
}

// mutate overwrites, inserts or deletes a few bytes, in one, two or four places.
func mutate(input []byte, random *rand.Rand) []byte {
	const longest = 8
	mutant := slices.Clone(input)
	for range 1 << random.IntN(3) {
		at, from, size := random.IntN(len(mutant)-longest), random.IntN(len(input)-longest), 1+random.IntN(longest)
		switch random.IntN(5) {
		case 0, 1:
			mutant[at] = byte(random.Uint32())
		case 2:
			copy(mutant[at:], input[from:from+size])
		case 3:
			mutant = slices.Insert(mutant, at, input[from:from+size]...)
		default:
			mutant = slices.Delete(mutant, at, at+size)
		}
	}
	return mutant
}
