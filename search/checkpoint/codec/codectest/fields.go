// Package codectest guards values that are packed for a later release. gob matches fields by name
// and drops the rest in silence, so a renamed field would lose what an older checkpoint holds.
package codectest

import (
	"encoding"
	"encoding/gob"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// ExpectFields expects T to have a place for each field that a file lists, in the form of Fields.
func ExpectFields[T any](t *testing.T, path string) {
	t.Helper()
	listed, err := os.ReadFile(path)
	if err != nil || len(listed) == 0 {
		t.Fatalf("%s lists no fields: %v", path, err)
	}
	fields := Fields[T]()
	for line := range strings.Lines(string(listed)) {
		if field := strings.TrimSpace(line); !strings.HasPrefix(field, "#") && !slices.Contains(fields, field) {
			t.Errorf("%v would drop %s from a released checkpoint", reflect.TypeFor[T](), field)
		}
	}
}

// Fields lists what gob writes of T, as paths and kinds such as ".Stages[].Key string".
func Fields[T any]() []string { return fields("", reflect.TypeFor[T]()) }

func fields(path string, typ reflect.Type) (all []string) {
	if pointer := reflect.PointerTo(typ); pointer.Implements(reflect.TypeFor[gob.GobEncoder]()) || pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) {
		return []string{path + " opaque"}
	}
	switch typ.Kind() {
	case reflect.Pointer:
		return fields(path, typ.Elem())
	case reflect.Slice, reflect.Array:
		return fields(path+"[]", typ.Elem())
	case reflect.Map:
		return append(fields(path+"[key]", typ.Key()), fields(path+"[value]", typ.Elem())...)
	case reflect.Struct:
		for field := range typ.Fields() {
			if field.IsExported() {
				all = append(all, fields(path+"."+field.Name, field.Type)...)
			}
		}
		return all
	}
	// gob gives all sizes of a number one form.
	return []string{path + " " + strings.TrimRight(typ.Kind().String(), "0123456789")}
}
