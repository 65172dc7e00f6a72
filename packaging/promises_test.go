package packaging

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A source is a checkout of this module, compiled.
type source struct {
	dir      string
	importer types.Importer
}

func loadSource(t *testing.T, dir string) *source {
	t.Helper()
	args := []string{"list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}"}
	for _, name := range publicPackages {
		args = append(args, module+name)
	}
	exports := map[string]string{}
	for line := range strings.Lines(run(t, dir, "go", args...)) {
		name, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		exports[name] = file
	}
	open := func(name string) (io.ReadCloser, error) { return os.Open(exports[name]) }
	return &source{dir, importer.ForCompiler(token.NewFileSet(), "gc", open)}
}

// promises returns, as Go declarations, what docs/go-api.md promises of a package.
//
// apidiff knows a type of another package only by its path, so it would object to a move and miss a lost field.
// Such a type is therefore declared here as the package's own, with the members that its comment names.
// The numbers of its constants are not promised, and are given as zero.
func (s *source) promises(t *testing.T, name string) string {
	t.Helper()
	p, err := s.importer.Import(module + name)
	if err != nil {
		t.Fatal(err)
	}
	d := &declarer{t: t, self: p, comments: borrowedTypes(t, filepath.Join(s.dir, name)), aliases: map[string]string{}, imports: map[string]bool{}}
	names := slices.DeleteFunc(p.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
	for _, name := range names {
		if object, ok := p.Scope().Lookup(name).(*types.TypeName); ok && object.IsAlias() {
			d.aliases[types.Unalias(object.Type()).String()] = name
		}
	}
	for _, name := range names {
		d.declare(p.Scope().Lookup(name))
	}
	head := "package " + p.Name() + "\n"
	for _, imported := range slices.Sorted(maps.Keys(d.imports)) {
		head += fmt.Sprintf("import %q\n", imported)
	}
	return head + d.String()
}

// borrowedTypes returns the comments of the types that a package declares by naming another package's.
func borrowedTypes(t *testing.T, dir string) map[string]string {
	t.Helper()
	p, err := build.ImportDir(dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	comments := map[string]string{}
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok != token.TYPE {
				continue
			}
			for _, spec := range group.Specs {
				spec := spec.(*ast.TypeSpec)
				if _, ok := spec.Type.(*ast.SelectorExpr); ok {
					comments[spec.Name.Name] = group.Doc.Text() + spec.Doc.Text()
				}
			}
		}
	}
	return comments
}

// A declarer writes the declarations of one package.
type declarer struct {
	strings.Builder
	t        *testing.T
	self     *types.Package
	comments map[string]string // of the borrowed types
	aliases  map[string]string // by the full names of what they stand for
	imports  map[string]bool
}

func (d *declarer) declare(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		typ, value := d.spell(object.Type()), object.Val().ExactString()
		if _, isBorrowed := d.comments[typ]; isBorrowed {
			value = "0"
		} else if strings.HasPrefix(typ, "untyped ") {
			typ = ""
		}
		fmt.Fprintf(d, "const %s %s = %s\n", object.Name(), typ, value)
	case *types.Var:
		fmt.Fprintf(d, "var %s %s\n", object.Name(), d.spell(object.Type()))
	case *types.Func:
		fmt.Fprintf(d, "func %s\n", d.signature(object))
	case *types.TypeName:
		d.declareType(object)
	}
}

func (d *declarer) declareType(object *types.TypeName) {
	name, typ := object.Name(), types.Unalias(object.Type())
	comment, isBorrowed := d.comments[name]
	isPromised := func(member types.Object) bool {
		isListed := regexp.MustCompile(`\b` + member.Name() + `\b`).MatchString(comment)
		return member.Exported() && (!isBorrowed || member.Pkg() == d.self || isListed)
	}
	switch underlying := typ.Underlying().(type) {
	case *types.Struct:
		fmt.Fprintf(d, "type %s struct {\n", name)
		for field := range underlying.Fields() {
			if isPromised(field) {
				fmt.Fprintf(d, "\t%s %s\n", field.Name(), d.spell(field.Type()))
			}
		}
		if !types.Comparable(typ) {
			d.WriteString("\t_ func() // not comparable\n")
		}
		d.WriteString("}\n")
	case *types.Interface:
		fmt.Fprintf(d, "type %s interface {\n", name)
		for method := range underlying.Methods() {
			fmt.Fprintf(d, "\t%s\n", d.signature(method))
		}
		d.WriteString("}\n")
	default:
		fmt.Fprintf(d, "type %s %s\n", name, d.spell(underlying))
	}
	ofValue := types.NewMethodSet(typ)
	for selection := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		method, receiver := selection.Obj().(*types.Func), name
		if ofValue.Lookup(method.Pkg(), method.Name()) == nil {
			receiver = "*" + name
		}
		if isPromised(method) {
			fmt.Fprintf(d, "func (%s) %s\n", receiver, d.signature(method))
		}
	}
}

func (d *declarer) signature(f *types.Func) string {
	return f.Name() + strings.TrimPrefix(d.spell(f.Type()), "func")
}

// spell writes a type as the package's users would.
func (d *declarer) spell(typ types.Type) string {
	qualified := regexp.MustCompile(`(\w[\w./-]*\w)\.(\w+)`)
	return qualified.ReplaceAllStringFunc(typ.String(), func(full string) string {
		parts := qualified.FindStringSubmatch(full)
		from, name := parts[1], parts[2]
		own, isOwn := strings.CutPrefix(from, module)
		switch {
		case d.aliases[full] != "":
			return d.aliases[full]
		case from == d.self.Path():
			return name
		case isOwn && !slices.Contains(publicPackages, own):
			d.t.Errorf("package %s exposes %s, which is not promised", d.self.Name(), full)
		}
		d.imports[from] = true
		return path.Base(from) + "." + name
	})
}
