package stream

import "unsafe"

// maxRun is the most values that a run holds.
const maxRun = 512

// Integer is a type into which integers are decoded. Values that do not fit it lose their high bits.
type Integer interface{ int16 | int32 | int64 }

// Ints decodes either version of the run-length encoding of integers. A position is the stream's, then a number of values.
type Ints[T Integer] struct {
	in       *Reader
	signed   bool
	version2 bool
	run      [maxRun]T
	at, size int
}

// NewInts returns a decoder of in.
func NewInts[T Integer](in *Reader, signed, version2 bool) *Ints[T] {
	return &Ints[T]{in: in, signed: signed, version2: version2}
}

// Input implements Seeker.
func (d *Ints[T]) Input() *Reader { return d.in }

// PositionWidth implements Seeker.
func (d *Ints[T]) PositionWidth() int { return d.in.PositionWidth() + 1 }

// Seek implements Seeker.
func (d *Ints[T]) Seek(position []uint64) error {
	d.at, d.size = 0, 0
	n, err := d.in.runOffset(position)
	if err != nil {
		return err
	}
	return d.skip(n)
}

func (d *Ints[T]) decode(dst *[maxRun]T) (int, error) {
	if d.version2 {
		return d.decodeV2(dst)
	}
	return d.decodeV1(dst)
}

// next consumes at least one value and at most n. They are valid until the next call.
func (d *Ints[T]) next(n int64) (values []T, err error) {
	if d.at == d.size {
		d.at = 0
		if d.size, err = d.decode(&d.run); err != nil {
			return nil, err
		}
	}
	values = d.run[d.at : d.at+int(min(n, int64(d.size-d.at)))]
	d.at += len(values)
	return values, nil
}

func (d *Ints[T]) skip(n int64) error {
	for n > 0 {
		if d.at == d.size && d.version2 {
			n = d.skipRuns(n)
		}
		if n > 0 {
			values, err := d.next(n)
			if err != nil {
				return err
			}
			n -= int64(len(values))
		}
	}
	return nil
}

func (d *Ints[T]) take(dst []T) error {
	for len(dst) > 0 {
		if d.at == d.size && len(dst) >= maxRun {
			n, err := d.decode((*[maxRun]T)(dst))
			if err != nil {
				return err
			}
			dst = dst[n:]
			continue
		}
		values, err := d.next(int64(len(dst)))
		if err != nil {
			return err
		}
		dst = dst[copy(dst, values):]
	}
	return nil
}

// Read fills dst with the values that spans take.
func (d *Ints[T]) Read(dst []T, spans []Span) error {
	for _, span := range spans {
		if err := d.skip(span.Skip); err != nil {
			return err
		}
		if err := d.take(dst[:span.Take]); err != nil {
			return err
		}
		dst = dst[span.Take:]
	}
	return nil
}

// ReadLengths is Read for the lengths of strings or lists. It appends to contents the same spans, counted in bytes or
// elements.
func ReadLengths(d *Ints[int32], dst []int32, spans, contents []Span) ([]Span, error) {
	const most = 1 << 56 // leaves room to multiply by the width of a value
	var total int64
	for _, span := range spans {
		var skipped int64
		for n := span.Skip; n > 0; {
			lengths, err := d.next(n)
			if err != nil {
				return nil, err
			}
			sum, ok := sumLengths(lengths)
			if skipped, n = skipped+sum, n-int64(len(lengths)); !ok || skipped > most {
				return nil, d.in.corrupt("has an impossible length")
			}
		}
		if err := d.take(dst[:span.Take]); err != nil {
			return nil, err
		}
		taken, ok := sumLengths(dst[:span.Take])
		if total += skipped + taken; !ok || total > most {
			return nil, d.in.corrupt("has an impossible length")
		}
		dst, contents = dst[span.Take:], AppendSpan(contents, skipped, taken)
	}
	return contents, nil
}

func sumLengths(lengths []int32) (sum int64, ok bool) {
	var signs int32
	for _, n := range lengths {
		sum, signs = sum+int64(n), signs|n
	}
	return sum, signs >= 0
}

// decodeV1 decodes one run of version 1. Signed varints are in zigzag form.
//
//	n = 0..127   | i8 step | varint first    n+3 values
//	n = -128..-1 | -n varints
func (d *Ints[T]) decodeV1(dst *[maxRun]T) (int, error) {
	header, err := d.in.byte()
	if err != nil {
		return 0, err
	}
	if header >= 128 {
		literals := dst[:256-int(header)]
		for i := range literals {
			v, err := d.in.uvarint()
			if err != nil {
				return 0, err
			}
			literals[i] = d.value(v)
		}
		return len(literals), nil
	}
	step, err := d.in.byte()
	if err != nil {
		return 0, err
	}
	first, err := d.in.uvarint()
	if err != nil {
		return 0, err
	}
	sequence(dst[:header+3], d.value(first), T(int8(step)))
	return int(header) + 3, nil
}

func (d *Ints[T]) value(stored uint64) T {
	if d.signed {
		return T(unzigzag(stored))
	}
	return T(stored)
}

func unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }

func unzigzagAll[T Integer](values []T) {
	largest := T(uint64(1)<<(8*unsafe.Sizeof(T(0))-1) - 1)
	for i, v := range values {
		values[i] = v>>1&largest ^ -(v & 1)
	}
}

func sequence[T Integer](dst []T, first, step T) {
	for i := range dst {
		dst[i] = first
		first += step
	}
}
