package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
)

// Tag is a named copy of a snapshot, which outlives the snapshot's own file.
type Tag struct {
	Name string
	*Snapshot
	// Created is the creator's wall-clock time, taken as UTC. It is zero if the tag does not say.
	Created time.Time
	// Retained is how long the tag is to be kept, or 0 for ever.
	Retained time.Duration
}

func parseTag(path string, data []byte) (*Tag, error) {
	s, err := Parse(path, data)
	if err != nil {
		return nil, err
	}
	var extra struct {
		Created  json.RawMessage `json:"tagCreateTime"`
		Retained json.RawMessage `json:"tagTimeRetained"`
	}
	if err := unmarshal(path, data, &extra); err != nil {
		return nil, err
	}
	// Writers differ in how they spell these two, and reading the tag's rows must not depend on them.
	tag := &Tag{Snapshot: s}
	var t [7]int
	if json.Unmarshal(extra.Created, &t) == nil && t[1] > 0 {
		tag.Created = time.Date(t[0], time.Month(t[1]), t[2], t[3], t[4], t[5], t[6], time.UTC)
	}
	var seconds float64
	if json.Unmarshal(extra.Retained, &seconds) == nil {
		tag.Retained = time.Duration(seconds * float64(time.Second))
	}
	return tag, nil
}

// TagNames lists the tags in the order of their names.
func (h History) TagNames() ([]string, error) {
	return listPrefixed(h.Env.FS, h.Dir, layout.Tags, false)
}

// FindTag returns the tag of this name, or nil if there is none.
func (h History) FindTag(ctx context.Context, name string) (*Tag, error) {
	if !layout.Tags.Allows(name) {
		return nil, nil
	}
	shared, err := readParsed(ctx, h.Env, layout.Tags.Named(h.Dir, name), parseTag)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	tag := *shared
	tag.Name = name
	return &tag, nil
}

// ByTag returns a tag's snapshot, or an error that says which tags exist.
func (h History) ByTag(ctx context.Context, name string) (*Snapshot, error) {
	if tag, err := h.FindTag(ctx, name); err != nil {
		return nil, err
	} else if tag != nil {
		return tag.Snapshot, nil
	}
	names, err := h.TagNames()
	if errors.Is(err, fileio.ErrNoListing) {
		return nil, fault.Invalid("tag '%s' of %s does not exist", name, h.Dir)
	} else if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fault.Invalid("tag '%s' of %s does not exist; it has no tags", name, h.Dir)
	}
	return nil, fault.Invalid("tag '%s' of %s does not exist; its tags are %s", name, h.Dir, fault.Some(names))
}

// Tags returns every tag, in the order of their names.
func (h History) Tags(ctx context.Context) ([]*Tag, error) {
	names, err := h.TagNames()
	if err != nil {
		return nil, err
	}
	tags := make([]*Tag, len(names))
	err = h.Env.Fetch(ctx, h.Dir, len(names), func(ctx context.Context, i int) (err error) {
		tags[i], err = h.FindTag(ctx, names[i])
		return err
	})
	return slices.DeleteFunc(tags, func(t *Tag) bool { return t == nil }), err
}
