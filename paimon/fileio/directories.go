package fileio

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// MakeDirectory makes a local directory, with its parents, and fails with fs.ErrExist if it is there.
func MakeDirectory(w Writer, dir string) error {
	resolved, err := w.Resolve(dir)
	if err == nil {
		err = asIO(errors.Join(os.MkdirAll(filepath.Dir(resolved), 0o777), os.Mkdir(resolved, 0o777)))
	}
	if err != nil {
		return err
	}
	return SyncName(w, dir)
}

// MoveDirectory moves a local directory in one step, to a name that is free or an empty directory's. Otherwise it fails
// with fs.ErrExist.
func MoveDirectory(w Writer, from, to string) error {
	return onBoth(w, from, to, func(from, to string) error {
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		return durably(from, to, syscall.Rename(from, to)) // os.Rename refuses even an empty directory
	})
}

// SwapDirectories gives each of two local directories the other's name, in one step.
func SwapDirectories(w Writer, a, b string) error {
	return onBoth(w, a, b, func(a, b string) error { return durably(a, b, swap(a, b)) })
}

func durably(from, to string, err error) error {
	if err != nil {
		return fmt.Errorf("cannot move %s to %s: %w", from, to, err)
	}
	_ = syncDirectory(filepath.Dir(to)) // readers may have seen it, so there is no way back
	return nil
}

// RemoveDirectory deletes a local directory with all that it holds. It follows no link.
func RemoveDirectory(w Writer, dir string) error {
	resolved, err := w.Resolve(dir)
	if err != nil {
		return err
	}
	return asIO(os.RemoveAll(resolved))
}

// RemoveEmptyDirectories deletes what lies in a local directory if that is nothing but directories, at any depth.
func RemoveEmptyDirectories(w Writer, dir string) {
	var inside []string
	resolved, err := w.Resolve(dir)
	if err == nil {
		err = filepath.WalkDir(resolved, func(path string, entry fs.DirEntry, err error) error {
			if inside = append(inside, path); err == nil && !entry.IsDir() {
				return fs.ErrExist
			}
			return err
		})
	}
	for i := len(inside) - 1; i > 0 && err == nil; i-- {
		err = os.Remove(inside[i])
	}
}
