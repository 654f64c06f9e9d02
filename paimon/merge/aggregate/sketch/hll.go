// Package sketch unites the serialized sketches of Apache DataSketches, with the results of its Java library 4.2.
//
// The Go library does the uniting. This package checks what that would trust, and adds the cases that it lacks.
package sketch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/apache/datasketches-go/hll"
)

// An HLL sketch starts with these fields. It is a list of coupons, then a hash set of them, and at last 2^lgK registers.
const (
	hllLgK       = 3
	hllLgTable   = 4 // of the hash set, or of the registers' exceptions
	hllFlags     = 5
	hllMode      = 7
	hllSetCount  = 8
	hllAuxCount  = 36
	hllRegisters = 40

	hllCompact = 8
	hllStale   = 32 // the sums over the registers must be computed again

	modeSet       = 1
	modeRegisters = 2
	modeUnknown   = 3
)

var (
	le       = binary.LittleEndian
	errShort = errors.New("it is cut short")
)

// recoverDamage returns the library's reads past the end of a sketch as an error, when deferred.
func recoverDamage(err *error) {
	switch r := recover().(type) {
	case nil:
	case runtime.Error, string:
		*err = fmt.Errorf("it is damaged: %v", r)
	default:
		panic(r)
	}
}

// UniteHLL returns a compact HLL_4 sketch, which is no finer than b, nor than a if that has registers.
func UniteHLL(a, b []byte) (_ []byte, err error) {
	defer recoverDamage(&err)
	first, err := decodeHLL(a)
	if err != nil {
		return nil, err
	}
	second, err := decodeHLL(b)
	if err != nil {
		return nil, err
	}
	// The library unites only registers of the same number.
	lgK := second.GetLgConfigK()
	if first, err = coarsen(first, lgK); err == nil && first.GetCurMode() == modeRegisters && !first.IsEmpty() {
		second, err = coarsen(second, first.GetLgConfigK())
	}
	if err != nil {
		return nil, err
	}
	union, err := hll.NewUnion(lgK)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(union.UpdateSketch(second), union.UpdateSketch(first)); err != nil {
		return nil, err
	}
	result, err := union.GetResult(hll.TgtHllTypeHll4)
	if err != nil {
		return nil, err
	}
	return result.ToCompactSlice()
}

// decodeHLL first checks the sizes by which the library allocates.
func decodeHLL(data []byte) (hll.HllSketch, error) {
	data = slices.Clip(slices.Clone(data)) // the library keeps it, and writes to it
	if len(data) <= hllMode {
		return nil, errShort
	}
	if lgK := data[hllLgK]; lgK < 4 || lgK > 21 {
		return nil, fmt.Errorf("it has 2^%d registers", lgK)
	}
	var count int64
	switch data[hllMode] & 3 {
	case modeSet:
		count = int64(le.Uint32(data[hllSetCount:]))
	case modeRegisters:
		count = int64(le.Uint32(data[hllAuxCount:]))
	case modeUnknown:
		return nil, errors.New("its mode is unknown")
	}
	if data[hllFlags]&hllCompact == 0 && (count > 0 || data[hllMode]&3 == modeSet) {
		count = max(count, 1<<min(data[hllLgTable], 32))
	}
	if 4*count > int64(len(data)) {
		return nil, errShort
	}
	return hll.NewHllSketchFromSlice(data, true)
}

// coarsen folds a sketch's registers, if it has more than 2^lgK.
func coarsen(s hll.HllSketch, lgK int) (hll.HllSketch, error) {
	if s.GetCurMode() != modeRegisters || s.GetLgConfigK() <= lgK {
		return s, nil
	}
	s, err := s.CopyAs(hll.TgtHllTypeHll8)
	if err != nil {
		return nil, err
	}
	data, err := s.ToUpdatableSlice()
	if err != nil {
		return nil, err
	}
	registers, k := data[hllRegisters:], 1<<lgK
	for i, v := range registers {
		registers[i%k] = max(registers[i%k], v)
	}
	data[hllLgK], data[hllFlags] = byte(lgK), data[hllFlags]|hllStale
	return hll.NewHllSketchFromSlice(data[:hllRegisters+k], true)
}
