package textsearch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/index/fulltext/ftwrite"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/vectorsearch/stored"
)

// pieceText returns the bytes of text after which a stretch begins another index. Making one takes many times as much.
func (s *Searcher) pieceText() int {
	return int(min(max(s.options.Memory/int64(32*s.env.Threads), 64<<10), 8<<20))
}

// stretch is rows of one split that are tokenized on the spot, into indexes whose row ids are their positions.
type stretch struct {
	*Searcher
	splits *stored.Splits
	name   string // by identify
	cover.Rows
}

// identify spells all that the rows at a split's positions depend on.
func identify(split *plan.Split) string {
	var name strings.Builder
	name.WriteString(split.Bucket.PartitionRow) // in a chain table, a file serves several
	for _, f := range split.Files {
		name.WriteString(f.Path + "\x00")
	}
	if t := split.Table; split.Kind == plan.Merge {
		fmt.Fprint(&name, split.Bucket.Key, t.Schema.ID, t.Schema.TimeMillis, t.Schema.Config.Digest, t.GivenZone)
	}
	return name.String()
}

func (s *stretch) key() cache.Key {
	field := s.options.Column
	text := fmt.Append(nil, field.ID, field.Type, s.options.Analysis.Key(), s.env.TimeZone, s.table.GivenZone)
	for _, r := range s.Rows.Rows {
		text = binary.AppendVarint(binary.AppendVarint(text, r.Start), r.End)
	}
	digest := sha256.Sum256(text)
	return cache.Key{Path: s.name + string(digest[:])}
}

var errStreamed = errors.New("the indexes were visited as they were made")

// each visits the stretch's indexes. They are cached unless they are too large, and then none outlives its visit.
func (s *stretch) each(ctx context.Context, visit func(*tantivy.Index) error) error {
	visitAll := func(pieces []*tantivy.Index) error {
		for _, index := range pieces {
			if err := visit(index); err != nil {
				return err
			}
		}
		return nil
	}
	kept := s.env.Cache.Probationary()
	pieces, err := cache.Load(ctx, kept, s.key(), func() (pieces []*tantivy.Index, size int64, _ error) {
		room := kept.Room()
		err := s.tokenize(ctx, func(index *tantivy.Index, bytes int) error {
			const overhead = 4 << 10
			if pieces, size = append(pieces, index), size+int64(bytes)+overhead; size <= room {
				return nil
			}
			defer func() { pieces = nil }()
			return visitAll(pieces)
		})
		if err == nil && size > room {
			err = errStreamed
		}
		return pieces, size, err
	})
	if errors.Is(err, errStreamed) {
		return nil
	} else if err != nil {
		return err
	}
	return visitAll(pieces)
}

func (s *stretch) tokenize(ctx context.Context, emit func(index *tantivy.Index, bytes int) error) error {
	var writer *ftwrite.Writer
	var text int
	defer func() {
		if writer != nil {
			writer.Close()
		}
	}()
	finish := func() error {
		var file bytes.Buffer
		if err := writer.Finish(ctx, &file); err != nil {
			return err
		}
		writer.Close()
		writer, text = nil, 0
		index, err := tantivy.FromBytes("the words of "+s.splits.List[s.File].Files[0].Path, file.Bytes())
		if err != nil {
			return err
		}
		return emit(index, file.Cap())
	}
	err := s.splits.InOrder(ctx, s.options.Column, s.Rows, func(values arrow.Array, positions []int64) error {
		texts := values.(*array.String)
		data, offsets := texts.ValueBytes(), texts.ValueOffsets()
		for i, position := range positions {
			if texts.IsNull(i) {
				continue
			} else if writer == nil {
				writer = ftwrite.New(s.env.Mem, s.analyzer, fileio.Room{Memory: s.options.Memory})
			}
			value := data[offsets[i]-offsets[0] : offsets[i+1]-offsets[0]]
			err := writer.Add(ctx, position, value)
			if text += len(value) + 1; err == nil && text >= s.pieceText() {
				err = finish()
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || writer == nil {
		return err
	}
	return finish()
}
