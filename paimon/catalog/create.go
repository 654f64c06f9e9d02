package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/jsonfile"
	"duckdb-paimon-go/paimon/query"
)

// abandonedAfter is the age at which another writer's temporary file is taken for that of a process which has died.
const abandonedAfter = 10 * time.Minute

// renameWait is how long a younger one is waited for. Tests shorten it.
var renameWait = 10 * time.Second

// publication is a snapshot or schema file that is to appear whole, and only if its name is free.
type publication struct {
	env    *query.Env
	writer fileio.Writer
	target string
	data   []byte
	// On a local disk, staged has the data, and resolved is the operating system's name for target.
	staged, resolved string
}

// temporary returns a name beside target that listings of snapshots and schemas skip, and that isTemporaryFor does not know.
func temporary(target string) string {
	dir, name := path.Split(target)
	return dir + "." + name + ".staged-" + uuid.NewString() + ".tmp"
}

// isTemporaryFor reports whether another writer may rename a file to target. Java and PyPaimon call such a file
// .TARGET.UUID.tmp, PyPaimon 1.4 TARGETUUID.tmp, and PyPaimon 1.3 TARGET.tmp.
func isTemporaryFor(name, target string) bool {
	const uuidLength = 36
	rest, hasName := strings.CutPrefix(strings.TrimPrefix(name, "."), target)
	rest, hasSuffix := strings.CutSuffix(rest, ".tmp")
	return hasName && hasSuffix && (rest == "" || len(strings.TrimPrefix(rest, ".")) == uuidLength)
}

// stage does all that no reader can see. The caller closes the result.
func stage(env *query.Env, writer fileio.Writer, target string, data []byte) (*publication, error) {
	p := &publication{env: env, writer: writer, target: target, data: data}
	if !fileio.IsLocal(target) {
		taken, err := env.FS.Exists(target)
		if err == nil && taken {
			err = ErrOvertaken
		}
		return p, err
	}
	p.staged = temporary(target)
	err := fileio.WriteAll(writer, p.staged, data)
	if err == nil {
		p.resolved, err = writer.Resolve(target)
	}
	if err != nil {
		p.close()
	}
	return p, err
}

func (p *publication) close() {
	if p.staged != "" {
		_ = p.writer.Remove(p.staged) // an orphan does no harm
	}
}

// create fails unless the file is known to stand for good. seen reports whether it stands or may have stood for an
// instant, so that another writer may have built on it.
func (p *publication) create() (seen bool, err error) {
	isLocal := p.staged != ""
	var createErr, waitErr error
	if isLocal {
		createErr = fileio.Link(p.writer, p.staged, p.target)
	} else {
		createErr = fileio.WriteAll(p.writer, p.target, p.data)
	}
	_ = fileio.SyncName(p.writer, p.target) // readers may have seen the file, so there is no way back
	if isLocal && !errors.Is(createErr, fs.ErrExist) {
		waitErr = awaitRenames(p.resolved)
	}
	// A failure may be reported for what did happen, and a success may have been undone.
	found, readErr := fileio.ReadAll(p.env.FS, p.target, fileio.UnknownSize, jsonfile.MaxSize)
	switch {
	case readErr == nil && bytes.Equal(found, p.data), readErr != nil && createErr == nil:
		if waitErr != nil {
			return true, fault.Mark(fault.ErrIO, fmt.Errorf("%s was committed, but another writer may yet replace it: %w; "+
				"see paimon_snapshots before you repeat a write", p.target, waitErr))
		}
		return true, nil
	case readErr == nil && !isLocal && bytes.HasPrefix(p.data, found):
		// Where writes are not atomic, a failed one may leave a part of the file, on which every reader would fail.
		if p.writer.Remove(p.target) == nil {
			return false, fault.Mark(fault.ErrIO, errors.Join(createErr, fmt.Errorf("%s could not be written whole", p.target)))
		}
	case readErr == nil:
		return createErr == nil, ErrOvertaken
	case errors.Is(readErr, fs.ErrNotExist) && isLocal:
		if errors.Is(createErr, fs.ErrExist) {
			return false, ErrOvertaken
		}
		return false, createErr
	}
	return true, fault.Mark(fault.ErrIO, fmt.Errorf("it is not known whether %s was committed; see paimon_snapshots before you repeat a write: %w",
		p.target, errors.Join(createErr, readErr)))
}

// awaitRenames returns once nobody can replace a local file that exists. Java checks that a name is free and then renames
// a temporary file over it. That file is there from before the check, so one listing shows all who may have passed theirs.
func awaitRenames(target string) error {
	dir, name := filepath.Split(target)
	folder, err := os.Open(filepath.Clean(dir))
	if err != nil {
		return err
	}
	names, err := folder.Readdirnames(0)
	if err = errors.Join(err, folder.Close()); err != nil {
		return err
	}
	rivals := slices.DeleteFunc(names, func(other string) bool { return !isTemporaryFor(other, name) })
	for deadline := time.Now().Add(renameWait); len(rivals) > 0; {
		switch info, err := os.Lstat(dir + rivals[0]); {
		case errors.Is(err, fs.ErrNotExist), err == nil && time.Since(info.ModTime()) > abandonedAfter:
			rivals = rivals[1:]
		case err != nil:
			return err
		case time.Now().After(deadline):
			return fmt.Errorf("its temporary file %s is still there after %v", rivals[0], renameWait)
		default:
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}
