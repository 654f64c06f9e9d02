package datafile

import (
	"bufio"
	"io"
)

const magic = "PAR1"

// output counts the bytes of a file, and joins small writes between begin and end.
type output struct {
	to     io.Writer
	size   int64
	buffer *bufio.Writer
}

func (o *output) begin(s *scratch) {
	o.buffer = s.output
	o.buffer.Reset(o.to)
	if o.size == 0 {
		o.write([]byte(magic))
	}
}

// write leaves any error for end to return.
func (o *output) write(data []byte) {
	_, _ = o.buffer.Write(data)
	o.size += int64(len(data))
}

func (o *output) end() error {
	err := o.buffer.Flush()
	o.buffer.Reset(nil)
	o.buffer = nil
	return err
}
