package plan

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
)

// makeSplits returns the splits that give the rows of these files of a bucket. It takes over the slice.
func makeSplits(t *table.Table, b *Bucket, files []*File) ([]Split, error) {
	switch {
	case len(files) == 0:
		return nil, nil
	case t.EvolvesData():
		return columnSplits(t, b, files)
	case !t.HasPrimaryKey() && slices.ContainsFunc(files, countsValues):
		return nil, fault.Unsupported("the files of %s were written under 'write-mode' = 'change-log' without a primary key, "+
			"which is not supported; Paimon 0.5 is the last release that reads them", b.Dir)
	case !t.HasPrimaryKey():
		// Only with fixed buckets or row tracking do sequence numbers go on from one commit to the next.
		if files[0].TotalBuckets > 0 || t.TracksRows() {
			slices.SortStableFunc(files, func(x, y *File) int { return cmp.Compare(x.MinSequence, y.MinSequence) })
		}
		return rawSplits(b, files), nil
	case b.Number < 0:
		return nil, fault.Unsupported("option 'postpone.merge-on-read' is not supported while %s holds rows that await "+
			"compaction; compact the table first", b.Dir)
	case needNoMerge(t, files):
		return rawSplits(b, files), nil
	case !isSortedByKey(t):
		return clusteredSplits(b, files)
	}
	return mergeSplits(t, b, files)
}

// countsValues reports whether a file of a table without a primary key has keys all the same: whole rows, each with a count.
// The option cannot tell, since that mode was the default up to 0.3, and releases from 0.6 on store it but ignore it.
func countsValues(f *File) bool {
	if f.Source != manifest.SourceUnknown {
		return false
	}
	fields, err := binaryrow.Count(f.MinKey)
	return err == nil && fields > 0
}

func isSortedByKey(t *table.Table) bool {
	return !t.Schema.Config.ClusteringKeys
}

func errUnsorted(b *Bucket) error {
	return fault.Unsupported("the files of %s would have to be merged, but option 'pk-clustering-override' leaves them unsorted", b.Dir)
}

// clusteredSplits reads each file alone. Above level 0 a key has one undeleted record, but that may be a retraction.
func clusteredSplits(b *Bucket, files []*File) ([]Split, error) {
	splits := rawSplits(b, files)
	for i, f := range files {
		if f.Level == 0 {
			return nil, errUnsorted(b)
		}
		if alone := splits[i].Files; f.DeleteRows != 0 {
			splits[i] = Split{Kind: Merge, Bucket: b, Files: alone, Runs: [][]*File{alone}, Rows: rowset.Everything()}
		}
	}
	return splits, nil
}

// needNoMerge reports whether compaction has left each key of the files with one live version.
func needNoMerge(t *table.Table, files []*File) bool {
	acrossLevels := t.HasDeletionVectors() || t.MergeEngine() == "first-row"
	return !slices.ContainsFunc(files, func(f *File) bool {
		return f.Level == 0 || f.DeleteRows != 0 || !acrossLevels && f.Level != files[0].Level
	})
}

func rawSplits(b *Bucket, files []*File) []Split {
	splits := make([]Split, len(files))
	for i := range files {
		splits[i] = positionalSplit(b, files[i:i+1])
	}
	return splits
}

// positionalSplit returns the Raw or Columns split of all rows of files.
func positionalSplit(b *Bucket, files []*File) Split {
	s := Split{Kind: Raw, Bucket: b, Files: slices.Clip(files), Rows: rowset.Span(0, files[0].Rows)}
	if len(files) > 1 {
		s.Kind = Columns
	}
	return s
}

func mergeSplits(t *table.Table, b *Bucket, files []*File) ([]Split, error) {
	spans, err := keySpans(t, files)
	if err != nil {
		return nil, err
	}
	var splits []Split
	for _, section := range sections(spans) {
		if files := filesOf(section); len(files) == 1 && !files[0].MayRetract() {
			splits = append(splits, positionalSplit(b, files))
		} else {
			splits = append(splits, Split{Kind: Merge, Bucket: b, Files: files, Runs: runs(section), Rows: rowset.Everything()})
		}
	}
	return splits, nil
}

// columnSplits groups the files of a data-evolution table by their overlapping row ids.
func columnSplits(t *table.Table, b *Bucket, files []*File) ([]Split, error) {
	slices.SortStableFunc(files, func(x, y *File) int { return cmp.Compare(x.FirstRowID, y.FirstRowID) })
	var splits []Split
	for len(files) > 0 {
		n, end := 1, files[0].FirstRowID+files[0].Rows
		for ; files[0].FirstRowID != manifest.Unknown && n < len(files) && files[n].FirstRowID < end; n++ {
			end = max(end, files[n].FirstRowID+files[n].Rows)
		}
		group := files[:n]
		if files = files[n:]; n == 1 && group[0].Rows == 0 {
			continue
		}
		if misfit := arrangeGroup(group, end); misfit != nil {
			return nil, corruptEntry(t, misfit.DataFile, "row ids", errors.New("they do not line up with those of the other files of its rows"))
		}
		splits = append(splits, positionalSplit(b, group))
	}
	return splits, nil
}

// arrangeGroup puts the anchor first, then the other ordinary files from the oldest on, then the sidecars. It returns an
// ordinary file that does not span the group, or a sidecar if there is nothing else.
func arrangeGroup(group []*File, end int64) (misfit *File) {
	start := group[0].FirstRowID
	slices.SortFunc(group, func(x, y *File) int {
		switch {
		case x.IsSidecar() == y.IsSidecar():
			return cmp.Or(cmp.Compare(x.MaxSequence, y.MaxSequence), strings.Compare(x.Name, y.Name))
		case x.IsSidecar():
			return 1
		}
		return -1
	})
	for i, f := range group {
		if f.IsSidecar() && i == 0 || !f.IsSidecar() && (f.FirstRowID != start || f.Rows != end-start) {
			return f
		}
	}
	return nil
}
