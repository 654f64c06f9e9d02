package stream_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"duckdb-paimon-go/paimon/format/orc/stream"
)

const benchValues = 1 << 16

func benchmarkDecoder(b *testing.B, name string, d stream.Seeker, read func([]int64, []stream.Span) error) {
	b.Run(name, func(b *testing.B) {
		out, start := make([]int64, benchValues), make([]uint64, d.PositionWidth())
		for b.Loop() {
			if err := d.Seek(start); err != nil {
				b.Fatal(err)
			}
			if err := read(out, take(benchValues)); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/benchValues, "ns/value")
	})
}

func BenchmarkInts(b *testing.B) {
	measure := func(name string, run []byte, values int, version2 bool) {
		ints := stream.NewInts[int64](open(b, bytes.Repeat(run, benchValues/values+1), 0), true, version2)
		benchmarkDecoder(b, name, ints, ints.Read)
	}
	for _, run := range runs {
		if !run.signed {
			measure(run.name, unhex(b, run.bytes), len(run.want), run.version2)
		}
	}
	measure("512 of 4 bits", directRun(3, 4, make([]uint64, 512)), 512, true)
	measure("512 of 24 bits", directRun(23, 24, make([]uint64, 512)), 512, true)
}

func BenchmarkDecimals(b *testing.B) {
	var data []byte
	for random, i := rand.New(rand.NewPCG(1, 2)), 0; i < benchValues; i++ {
		data = binary.AppendVarint(data, random.Int64N(10_000_000))
	}
	in := open(b, data, 0)
	benchmarkDecoder(b, "prices", in, func(out []int64, spans []stream.Span) error { return in.ReadDecimals(out, spans, nil) })
}
