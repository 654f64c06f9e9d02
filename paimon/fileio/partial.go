package fileio

// PartialLister is a file system on which listing a directory may mean listing every file below it, as with httpfs.
type PartialLister interface {
	// ListSome is List, but stops after about one request.
	ListSome(dir string) (entries []Entry, isComplete bool, err error)
}

// ListSome returns what about one request shows of a directory.
func ListSome(fsys FS, dir string) (entries []Entry, isComplete bool, err error) {
	if partial, ok := fsys.(PartialLister); ok {
		return partial.ListSome(dir)
	}
	entries, err = fsys.List(dir)
	return entries, true, err
}
