package query_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// oneFile has the same bytes under every name.
type oneFile struct {
	fileio.FS
	data []byte
}

func (o oneFile) Open(path string, _ int64) (fileio.File, error) {
	return fileio.InMemory(path, o.data), nil
}

func TestBufferedFilesGiveTheirBytesAndRepeatForFree(t *testing.T) {
	for _, size := range []int64{1, 100_000, 1_000_003} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		for _, capacity := range []int64{0, 4 << 20, 1 << 30} {
			shared := cache.New(capacity)
			requests := func() int64 {
				env, random := query.NewEnv(oneFile{data: data}, shared, nil, 1), rand.New(rand.NewPCG(1, 2))
				f := env.Buffered("s3://bucket/file", size, true)
				defer f.Close()
				for range 100 {
					offset := random.Int64N(size)
					length := 1 + random.Int64N(min(size-offset, 70_000))
					if got, err := fileio.ReadRange(f, offset, length); err != nil || !bytes.Equal(got, data[offset:][:length]) {
						t.Fatalf("%d bytes at %d of %d are wrong: %v", length, offset, size, err)
					}
				}
				return env.Stats.Report().Requests
			}
			if first, again := requests(), requests(); capacity == 1<<30 && again > 0 || size < 256<<10 && first != 2 {
				t.Errorf("size %d, cache %d: %d requests and then %d", size, capacity, first, again)
			}
		}
	}
}
