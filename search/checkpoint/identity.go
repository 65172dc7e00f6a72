package checkpoint

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/binexec/binexec/posixmodel/guest"
)

// An Identity is what must stay the same for a search to go on.
type Identity []Part

// A Part is the digest of something, under the words that name it in a message.
type Part struct {
	What   string `json:"what"`
	Digest string `json:"digest"`
}

// Identify returns the identity of a program, its libraries and its input.
func Identify(program *guest.Program) Identity {
	id := Identity{}.With("the program", program.Main().File.Data)
	var libraries []any
	for _, m := range program.Modules() {
		if m != program.Main() {
			libraries = append(libraries, m.Path, m.File.Data)
		}
	}
	var counted []string
	for _, m := range program.Counted() {
		counted = append(counted, m.Path)
	}
	config := program.Config()
	in := config.Input
	world := []any{in.Env, in.Stdin, config.Mounts, config.Sysroot, config.Entry}
	for _, f := range in.Files {
		world = append(world, f.Path, f.Mode, f.Data)
	}
	return id.With("the program's libraries", libraries...).
		With("the program's name or arguments", config.Program, config.Words).
		With("the program's environment or files", world...).
		With("the symbolic input", in.Charset, in.SymFiles, in.SymEnv, program.Shape().Size()).
		With("--only or --ignore", counted, len(config.Counting.Only) > 0)
}

// With returns the identity with one more part. The values are numbers, booleans, strings and slices of them.
func (id Identity) With(what string, values ...any) Identity {
	sum := sha256.New()
	for _, value := range values {
		switch value := value.(type) {
		case []byte:
			fmt.Fprintf(sum, "%d:", len(value))
			sum.Write(value)
		case string, []string:
			fmt.Fprintf(sum, "%q;", value)
		default:
			fmt.Fprintf(sum, "%v;", value)
		}
	}
	return append(slices.Clip(id), Part{what, hex.EncodeToString(sum.Sum(nil))})
}

// differenceFrom names the first part of a saved identity that is now otherwise.
func (id Identity) differenceFrom(saved Identity) string {
	if len(saved) == 0 {
		return "the command"
	}
	// Two commands have different parts, and that says more than any one of them.
	for _, old := range saved {
		if !slices.ContainsFunc(id, func(p Part) bool { return p.What == old.What }) {
			return "the command"
		}
	}
	for _, old := range saved {
		if !slices.Contains(id, old) {
			return old.What
		}
	}
	return ""
}

// Build names this build of binexec. A log of decisions means the same only to the same build.
func Build() string {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return "unknown"
	}
	defer self.Close()
	var content io.Reader = self
	if file, err := elf.NewFile(self); err == nil {
		if note := file.Section(".note.go.buildid"); note != nil {
			content = note.Open()
		}
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, content); err != nil {
		return "unknown"
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
