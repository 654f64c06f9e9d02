package text

import (
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/query"
)

const (
	maxLine   = 256 << 20
	leastRoom = 64 << 10
)

// lines splits a file. It is bufio.Scanner in counted memory, and searches no byte twice.
type lines struct {
	input     *input
	delimiter []byte // nil for CR, LF and CRLF
	space     *memory.Buffer
	rest      []byte // what is read into space and not yet returned
	started   bool
	ended     bool
}

func newLines(env *query.Env, f fileio.File, delimiter string) *lines {
	l := &lines{input: newInput(env, f), space: memory.NewResizableBuffer(env.Mem)}
	if delimiter != "\n" && delimiter != "\r" && delimiter != "\r\n" {
		l.delimiter = []byte(delimiter)
	}
	return l
}

// next returns a line that is valid until the next call, or io.EOF.
func (l *lines) next(ctx context.Context) ([]byte, error) {
	for searched := 0; ; {
		at, size := l.find(l.rest[searched:])
		if at < 0 && l.ended {
			if len(l.rest) == 0 {
				return nil, io.EOF
			}
			at, searched = len(l.rest), 0
		}
		if at >= 0 {
			line := l.rest[:searched+at]
			l.rest = l.rest[len(line)+size:]
			if !l.started && l.delimiter == nil {
				line = bytes.TrimPrefix(line, []byte("\uFEFF"))
			}
			l.started = true
			return line, nil
		}
		searched = max(len(l.rest)-max(len(l.delimiter), 1), 0)
		if err := l.fill(ctx); err != nil {
			return nil, err
		}
	}
}

// find returns the place and size of the first delimiter, or -1 and 0.
func (l *lines) find(data []byte) (at, size int) {
	if l.delimiter != nil {
		if at = bytes.Index(data, l.delimiter); at < 0 {
			return -1, 0
		}
		return at, len(l.delimiter)
	}
	switch at = indexBreak(data); {
	case at < 0, data[at] == '\r' && at == len(data)-1 && !l.ended:
		return -1, 0
	case bytes.HasPrefix(data[at:], []byte("\r\n")):
		return at, 2
	}
	return at, 1
}

// indexBreak is bytes.IndexAny for CR and LF at the speed of IndexByte. It goes by pieces, since one of them may never come.
func indexBreak(data []byte) int {
	const pieceSize = 256
	for start := 0; start < len(data); start += pieceSize {
		piece := data[start:min(start+pieceSize, len(data))]
		lf := bytes.IndexByte(piece, '\n')
		if lf >= 0 {
			piece = piece[:lf]
		}
		if cr := bytes.IndexByte(piece, '\r'); cr >= 0 {
			return start + cr
		} else if lf >= 0 {
			return start + lf
		}
	}
	return -1
}

// fill moves the rest to the start of the space, and reads until that is full.
func (l *lines) fill(ctx context.Context) error {
	if err := query.Checkpoint(ctx); err != nil {
		return err
	}
	if len(l.rest) >= maxLine {
		return fault.Unsupported("%s: a line is longer than %d MiB", l.input.path(), maxLine>>20)
	}
	kept := copy(l.space.Bytes(), l.rest)
	l.space.ResizeNoShrink(min(max(l.space.Len(), 2*kept, leastRoom), maxLine))
	for l.rest = l.space.Bytes()[:kept]; len(l.rest) < l.space.Len() && !l.ended; {
		n, err := l.input.Read(l.space.Bytes()[len(l.rest):])
		if l.rest, l.ended = l.rest[:len(l.rest)+n], errors.Is(err, io.EOF); err != nil && !l.ended {
			return err
		}
	}
	return nil
}

func (l *lines) close() {
	l.input.close()
	if l.space != nil {
		l.space.Release()
	}
	l.space, l.rest = nil, nil
}

// borrowText decodes a line as Java does. The result may share its memory.
func borrowText(line []byte) string {
	if !utf8.Valid(line) {
		line = javatext.AppendUTF8(nil, line)
	}
	return unsafe.String(unsafe.SliceData(line), len(line))
}
