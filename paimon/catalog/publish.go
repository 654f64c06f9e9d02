package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/snapshot"
)

// CheckCommit implements Table.
func (d Directory) CheckCommit(ctx context.Context, env *query.Env, b Base) error {
	switch option := b.Schema.Config.RefusesCommit(); {
	case option != "":
		return fault.Unsupported("commits to %s belong to a catalog service, as its option '%s' = '%s' shows; "+
			"attach that catalog to change it", d.path, option, b.Schema.Config.Options[option])
	case b.Snapshot != nil || b.Branch != layout.Main || b.Exclusive: // the manifests may be another branch's
		return checkStorage(d.path, b.Rights)
	}
	entries, err := env.FS.List(layout.ManifestDir(d.path))
	lists := slices.DeleteFunc(entries, func(e fileio.Entry) bool {
		return !strings.HasPrefix(e.Name, "manifest-list-") || layout.IsOurs(e.Name)
	})
	if err == nil && len(lists) > 0 {
		// Java may be in the middle of its first commit.
		for range 16 {
			if found, err := env.FS.Exists(layout.Snapshots.Numbered(d.path, 1)); found || err != nil {
				return cmp.Or(err, checkStorage(d.path, b.Rights))
			}
			time.Sleep(20 * time.Millisecond)
		}
		if latest, _ := (snapshot.History{Env: env, Dir: d.path}).Latest(ctx); latest == nil {
			return fault.Unsupported("%s has manifests but no snapshot, as when its commits belong to a catalog service; "+
				"attach that catalog to change it", d.path)
		}
	}
	return cmp.Or(err, checkStorage(d.path, b.Rights))
}

func checkStorage(path string, r Rights) error {
	if r.Exclusive || fileio.IsLocal(path) {
		return nil
	}
	return fault.Unsupported("%s is not on a local disk, the only place where a commit cannot overwrite another; if nobody else is "+
		"committing to it, pass assume_exclusive := true, or ASSUME_EXCLUSIVE to ATTACH or COPY", path)
}

// Publish implements Table. The snapshot appears whole, and only if its id is free; the hint comes last.
func (d Directory) Publish(ctx context.Context, env *query.Env, b Base, next *snapshot.Snapshot) (seen bool, err error) {
	history := snapshot.History{Env: env, Dir: layout.BranchDir(d.path, b.Branch)}
	// Once the base is rolled back or has expired, the next id may be free for the wrong reason.
	var base *snapshot.Snapshot
	if b.Snapshot == nil {
		base, err = history.Latest(ctx)
	} else if err = awaitBase(b.Writer, history.Path(b.Snapshot.ID)); err == nil {
		base, err = history.Find(ctx, b.Snapshot.ID)
	}
	if err != nil || !base.Is(b.Snapshot) {
		return false, cmp.Or(err, ErrOvertaken)
	}
	data, err := next.Encode()
	if err != nil {
		return false, err
	}
	if seen, err = createWhole(env, b, history.Path(next.ID), data); err == nil {
		writeHint(b.Writer, layout.LatestHint(history.Dir), next.ID)
	}
	return seen, err
}

// awaitBase keeps us from building on a snapshot that Java is about to replace, which would lose Java's.
func awaitBase(writer fileio.Writer, path string) error {
	if !fileio.IsLocal(path) {
		return nil
	}
	resolved, err := writer.Resolve(path)
	if err == nil {
		_ = awaitRenames(resolved) // a writer that has died must not hold up all later commits
	}
	return err
}

// Alter implements Table.
func (d Directory) Alter(_ context.Context, env *query.Env, b Base, changes []ddl.Change) error {
	dir := layout.BranchDir(d.path, b.Branch)
	if found, err := env.FS.Exists(layout.Schemas.Numbered(dir, b.Schema.ID)); !found {
		return cmp.Or(err, ErrOvertaken) // it was rolled back
	}
	next, err := ddl.Apply(b.Schema, b.Snapshot != nil, changes...)
	if err != nil {
		return err
	}
	return d.putSchema(env, b, next)
}

func (d Directory) putSchema(env *query.Env, b Base, s *schema.Schema) error {
	data, err := s.Encode()
	if err == nil {
		_, err = createWhole(env, b, layout.Schemas.Numbered(layout.BranchDir(d.path, b.Branch), s.ID), data)
	}
	return err
}

// CreateTag implements Table.
func (d Directory) CreateTag(_ context.Context, env *query.Env, b Base, name string) error {
	data, err := b.Snapshot.Encode()
	if err == nil {
		_, err = createWhole(env, b, layout.Tags.Named(layout.BranchDir(d.path, b.Branch), name), data)
	}
	if errors.Is(err, ErrOvertaken) {
		return fault.Invalid("tag '%s' of %s exists already", name, d.path)
	}
	return err
}

// DeleteTag implements Table.
func (d Directory) DeleteTag(_ context.Context, _ *query.Env, b Base, name string) error {
	return b.Writer.Remove(layout.Tags.Named(layout.BranchDir(d.path, b.Branch), name))
}

func createWhole(env *query.Env, b Base, target string, data []byte) (seen bool, err error) {
	p, err := stage(env, b.Writer, target, data)
	if err != nil {
		return false, err
	}
	defer p.close()
	if b.LastCall != nil {
		if err := b.LastCall(); err != nil {
			return false, err
		}
	}
	return p.create()
}

// writeHint may fail, since readers check the hint and can do without.
func writeHint(writer fileio.Writer, target string, id int64) {
	text := strconv.AppendInt(nil, id, 10)
	if !fileio.IsLocal(target) {
		if fileio.WriteAll(writer, target, text) != nil {
			_ = writer.Remove(target) // Java cannot do with half a hint
		}
		return
	}
	staged := temporary(target)
	if fileio.WriteAll(writer, staged, text) != nil || fileio.Replace(writer, staged, target) != nil {
		_ = writer.Remove(staged)
	}
}
