package world

import (
	"bytes"
	"fmt"
	"slices"
	"syscall"
)

// A Text is a part of an input that may have any length: an argument, standard input, what the peer sends, or a regular file.
type Text struct {
	Name       string // as "argument 2", "stdin", "socket" or "file a.txt"
	Data       []byte
	IsArgument bool // so it can hold no NUL
	// Set puts other data in its place, in an input with the same parts. Copies of that input keep theirs.
	Set func(in *Input, data []byte)
}

// Texts returns the arguments after the program's name, then the streams, and then the files.
func (in Input) Texts() (texts []Text) {
	for i := 1; i < len(in.Argv); i++ {
		texts = append(texts, Text{fmt.Sprint("argument ", i), []byte(in.Argv[i]), true, func(in *Input, data []byte) {
			in.Argv = slices.Clone(in.Argv)
			in.Argv[i] = string(data)
		}})
	}
	texts = append(texts, Text{"stdin", in.Stdin, false, func(in *Input, data []byte) { in.Stdin = data }})
	if in.HasPeer {
		texts = append(texts, Text{"socket", in.Socket, false, func(in *Input, data []byte) { in.Socket = data }})
	}
	for i, f := range in.Files {
		if f.Type() == syscall.S_IFREG {
			texts = append(texts, Text{"file " + f.Path, f.Data, false, func(in *Input, data []byte) {
				in.Files = slices.Clone(in.Files)
				in.Files[i].Data = data
			}})
		}
	}
	return texts
}

// IsSame reports whether two inputs are one, but for their spare bytes.
func (in Input) IsSame(other Input) bool {
	sameFile := func(f, g File) bool { return f.Path == g.Path && f.Mode == g.Mode && bytes.Equal(f.Data, g.Data) }
	return slices.Equal(in.Argv, other.Argv) && slices.Equal(in.Env, other.Env) && bytes.Equal(in.Stdin, other.Stdin) &&
		in.HasPeer == other.HasPeer && bytes.Equal(in.Socket, other.Socket) &&
		in.Streams == other.Streams && slices.Equal(in.Failures, other.Failures) && slices.EqualFunc(in.Files, other.Files, sameFile)
}
