package datafile

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// chunk writes one leaf column, a row group at a time.
type chunk struct {
	storage
	chunkState
	node                  *node
	store                 *pageStore
	fileBounds            extremes
	plainSeen, storedSeen int64 // the size of all pages so far, before and after encoding and compression
}

// chunkState is what starts afresh with each row group.
type chunkState struct {
	open           openPage
	pages          [][]byte
	dictionary     dictionary
	plainOnly      bool // the dictionary has stopped paying
	codedPages     int
	index          pageIndex
	bounds         extremes
	entries, nulls int64
	uncompressed   int64
}

func (c *chunk) heapBytes() int {
	return cap(c.open.plain) + cap(c.open.def) + cap(c.open.rep) + c.dictionary.heapBytes()
}

// openSize guesses what the open page and the dictionary will add to the file.
func (c *chunk) openSize() int {
	size := len(c.open.plain)
	if c.plainSeen > 0 {
		size = int(float64(size) * min(1, float64(c.storedSeen)/float64(c.plainSeen)))
	}
	return size + len(c.dictionary.plain)/2
}

func (c *chunk) reset() {
	for _, page := range c.pages {
		c.store.free(page)
	}
	c.chunkState = chunkState{}
}

// flush writes the chunk of the open row group, and describes it in meta.
func (c *chunk) flush(s *scratch, out *output, meta *format.ColumnMetaData) (pageIndexes, error) {
	if err := c.finishPage(s); err != nil {
		return pageIndexes{}, err
	}
	start := out.size
	if c.codedPages > 0 {
		header := format.DictionaryPageHeader{NumValues: int32(len(c.dictionary.keys)), Encoding: format.Plain}
		page, err := c.storePage(s, c.dictionary.plain,
			&format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)})
		if err != nil {
			return pageIndexes{}, err
		}
		defer c.store.free(page)
		meta.DictionaryPageOffset = start
		out.write(page)
	}
	meta.DataPageOffset = out.size
	for _, page := range c.pages {
		out.write(page)
	}
	meta.Type, meta.PathInSchema, meta.Codec = c.physical, c.node.path, c.store.compression.codec
	meta.NumValues, meta.TotalUncompressedSize, meta.TotalCompressedSize = c.entries, c.uncompressed, out.size-start
	meta.Statistics.NullCount = c.nulls
	meta.Statistics.MinValue, meta.Statistics.MaxValue = c.published(c.bounds)
	c.listEncodings(meta)
	c.widen(&c.fileBounds, c.bounds)
	indexes, err := c.index.encode(s, c.storage, meta.DataPageOffset)
	c.reset()
	return indexes, err
}

// listEncodings lets a reader tell whether the dictionary has all values.
func (c *chunk) listEncodings(meta *format.ColumnMetaData) {
	count := func(page format.PageType, encoding format.Encoding, n int) {
		meta.EncodingStats = append(meta.EncodingStats, format.PageEncodingStats{PageType: page, Encoding: encoding, Count: int32(n)})
	}
	meta.Encoding = []format.Encoding{format.Plain, format.RLE}
	if c.codedPages > 0 {
		meta.Encoding = append(meta.Encoding, format.RLEDictionary)
		count(format.DictionaryPage, format.Plain, 1)
		count(format.DataPage, format.RLEDictionary, c.codedPages)
	}
	if plain := len(c.pages) - c.codedPages; plain > 0 {
		count(format.DataPage, format.Plain, plain)
	}
}
