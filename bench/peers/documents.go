package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
)

// An article is a row of the made-up catalogue that every format below holds, in some KiB.
type article struct {
	ID    int `xml:"id,attr"`
	Name  string
	Price float64
	Tags  []string
}

type catalogue struct{ Articles []article }

func newCatalogue(seed uint64) (c catalogue) {
	const articles, letters = 30, "etaoinshrdlucmfw"
	random := rand.New(rand.NewPCG(seed, 1))
	word := func() (w string) {
		for range 3 + random.IntN(8) {
			w += string(letters[random.IntN(len(letters))])
		}
		return w
	}
	for range articles {
		c.Articles = append(c.Articles, article{random.IntN(1e6), word() + " " + word(), float64(random.IntN(1e4)) / 100, []string{word(), word()}})
	}
	return c
}

func (c catalogue) asJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(c)
}

func (c catalogue) asXML(w io.Writer) error {
	encoder := xml.NewEncoder(w)
	encoder.Indent("", " ")
	return encoder.Encode(c)
}

// asText gives a format each article's number, name, price and two tags.
func (c catalogue) asText(w io.Writer, head, format, tail string) error {
	text := bytes.NewBufferString(head)
	for _, a := range c.Articles {
		fmt.Fprintf(text, format, a.ID, a.Name, a.Price, a.Tags[0], a.Tags[1])
	}
	_, err := io.WriteString(w, text.String()+tail)
	return err
}

func (c catalogue) asYAML(w io.Writer) error {
	return c.asText(w, "articles:\n", "  - id: %d\n    name: %q\n    price: %v # net\n    tags: [%s, %s]\n", "")
}

func (c catalogue) asSQL(w io.Writer) error {
	return c.asText(w, "CREATE TABLE articles(id, name, price, kind, shelf);\n", "INSERT INTO articles VALUES(%d, '%s', %v, '%s', '%s');\n",
		"SELECT name FROM articles WHERE price > 50 ORDER BY id;\n")
}

func (c catalogue) asAssembly(w io.Writer) error {
	return c.asText(w, "", ".data\nname%[1]d: .string %[2]q\n.double %[3]v\n.text\n.globl %[4]s%[1]d\n%[4]s%[1]d: lea name%[1]d(%%rip), %%rdi\njmp to_%[5]s\n", "")
}

func (c catalogue) asObject(w io.Writer) error {
	object, err := os.CreateTemp("", "catalogue")
	if err != nil {
		return err
	}
	defer os.Remove(object.Name())
	var source bytes.Buffer
	assembler := exec.Command("as", "-o", object.Name())
	assembler.Stdin = &source
	if err := errors.Join(object.Close(), c.asAssembly(&source), assembler.Run()); err != nil {
		return err
	}
	content, err := os.ReadFile(object.Name())
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

func (c catalogue) asZip(w io.Writer) error {
	archive := zip.NewWriter(w)
	for i, write := range []func(io.Writer) error{c.asJSON, c.asXML, c.asYAML} {
		member, err := archive.Create(strings.Join(c.Articles[i].Tags, "/"))
		if err == nil {
			err = write(member)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// chart has a shaded bar for each price.
func (c catalogue) chart() image.Image {
	const barWidth, height = 3, 100
	picture := image.NewRGBA(image.Rect(0, 0, barWidth*len(c.Articles), height))
	for x := range picture.Rect.Dx() {
		a := c.Articles[x/barWidth]
		for y := range int(a.Price) {
			picture.Set(x, y, color.RGBA{uint8(a.ID), uint8(2 * y), a.Name[y%len(a.Name)], 255})
		}
	}
	return picture
}

func (c catalogue) asPNG(w io.Writer) error { return png.Encode(w, c.chart()) }

func (c catalogue) asJPEG(w io.Writer) error { return jpeg.Encode(w, c.chart(), nil) }
