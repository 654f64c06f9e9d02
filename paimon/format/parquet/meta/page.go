package meta

import (
	"errors"
	"fmt"
)

// PageKind is what a page holds.
type PageKind int

// The kinds of page, numbered as in the file.
const (
	DataPage PageKind = iota
	IndexPage
	DictionaryPage
	DataPageV2
)

// IsData reports whether pages of this kind hold rows.
func (k PageKind) IsData() bool { return k == DataPage || k == DataPageV2 }

// PageHeader comes before each page. Its sizes and counts are never negative.
type PageHeader struct {
	Kind                 PageKind
	Length               int // of the header itself
	Stored, Uncompressed int
	CRC                  uint32 // of the stored bytes
	HasCRC               bool

	Values   int // with NULLs
	Encoding Encoding

	DefEncoding, RepEncoding Encoding // DataPage

	// A DataPageV2 starts with its levels, which are never compressed.
	Rows, RepBytes, DefBytes int
	Raw                      bool // nor are its values
}

// ParsePageHeader decodes the header at the start of data.
func ParsePageHeader(data []byte) (h PageHeader, err error) {
	c := newCursor(data)
	h.Kind, h.Stored, h.Uncompressed = -1, -1, -1
	described := IndexPage
	for id := range c.fields {
		switch id {
		case 1:
			h.Kind = PageKind(c.int())
		case 2:
			h.Uncompressed = c.int()
		case 3:
			h.Stored = c.int()
		case 4:
			h.CRC, h.HasCRC = uint32(c.int()), true
		case 5:
			described = DataPage
			c.dataPageHeader(&h)
		case 7:
			described = DictionaryPage
			c.dataPageHeader(&h)
		case 8:
			described = DataPageV2
			c.dataPageHeaderV2(&h)
		}
	}
	h.Length = len(data) - len(c.Rest)
	switch {
	case c.Err != nil:
		return h, c.Err
	case h.Kind != described:
		return h, fmt.Errorf("it is of kind %d but describes kind %d", h.Kind, described)
	case min(h.Stored, h.Uncompressed, h.Values, h.Rows, h.RepBytes, h.DefBytes) < 0:
		return h, errors.New("a size is missing or negative")
	case h.RepBytes+h.DefBytes > min(h.Stored, h.Uncompressed):
		return h, errors.New("the levels are longer than the page")
	}
	return h, nil
}

// dataPageHeader also reads a dictionary page's header, which starts alike.
func (c *cursor) dataPageHeader(h *PageHeader) {
	for id := range c.fields {
		switch {
		case id == 1:
			h.Values = c.int()
		case id == 2:
			h.Encoding = Encoding(c.int())
		case id == 3 && h.Kind != DictionaryPage:
			h.DefEncoding = Encoding(c.int())
		case id == 4:
			h.RepEncoding = Encoding(c.int())
		}
	}
}

func (c *cursor) dataPageHeaderV2(h *PageHeader) {
	for id := range c.fields {
		switch id {
		case 1:
			h.Values = c.int()
		case 3:
			h.Rows = c.int()
		case 4:
			h.Encoding = Encoding(c.int())
		case 5:
			h.DefBytes = c.int()
		case 6:
			h.RepBytes = c.int()
		case 7:
			h.Raw = !c.bool()
		}
	}
}
