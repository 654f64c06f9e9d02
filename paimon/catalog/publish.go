package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/jsonfile"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
)

// CheckCommit implements Table.
func (d Directory) CheckCommit(_ context.Context, env *query.Env, b Base) error {
	switch option := b.Schema.Config.RefusesCommit(); {
	case option != "":
		return fault.Unsupported("commits to %s belong to a catalog service, as its option '%s' = '%s' shows; "+
			"attach that catalog to change it", d.path, option, b.Schema.Config.Options[option])
	case !b.Exclusive && !fileio.IsLocal(d.path):
		return fault.Unsupported("%s is not on a local disk, the only place where a commit cannot overwrite another; "+
			"if nobody else is committing to it, pass assume_exclusive := true", d.path)
	case b.Snapshot != nil || b.Branch != layout.Main: // the manifests may be another branch's
		return nil
	}
	manifests, err := env.FS.List(layout.ManifestDir(d.path))
	if err == nil && slices.ContainsFunc(manifests, func(e fileio.Entry) bool { return strings.HasPrefix(e.Name, "manifest-") }) {
		return fault.Unsupported("%s has manifests but no snapshot, as when its commits belong to a catalog service; "+
			"attach that catalog to change it", d.path)
	}
	return err
}

// Publish implements Table. The snapshot appears whole, and only if its id is free; the hint comes last.
func (d Directory) Publish(ctx context.Context, env *query.Env, b Base, next *snapshot.Snapshot) (seen bool, err error) {
	history := snapshot.History{Env: env, Dir: layout.BranchDir(d.path, b.Branch)}
	// Once the base is rolled back or has expired, the next id may be free for the wrong reason.
	if base, err := history.Find(ctx, b.Snapshot.ID); err != nil {
		return false, err
	} else if base == nil || base.DeltaManifestList != b.Snapshot.DeltaManifestList {
		return false, ErrOvertaken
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

// SetOptions implements Table. It keeps the fields that we do not know, and the version, on which some defaults depend.
func (d Directory) SetOptions(_ context.Context, env *query.Env, b Base, options config.Options) error {
	dir := layout.BranchDir(d.path, b.Branch)
	path := layout.Schemas.Numbered(dir, b.Schema.ID)
	data, err := fileio.ReadAll(env.FS, path, fileio.UnknownSize, jsonfile.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrOvertaken // it was rolled back
	} else if err != nil {
		return err
	}
	var stored map[string]json.RawMessage
	var own struct{ Options map[string]json.RawMessage }
	if err := errors.Join(jsonfile.Unmarshal(data, &stored), jsonfile.Unmarshal(data, &own)); err != nil {
		return fault.Corrupt(path, "%w", err)
	}
	fields, all := widen(stored), widen(own.Options)
	maps.Copy(all, widen(options))
	fields["id"], fields["options"], fields["timeMillis"] = b.Schema.ID+1, all, max(time.Now().UnixMilli(), b.Schema.TimeMillis)
	if data, err = jsonfile.Marshal(fields); err == nil {
		_, err = createWhole(env, b, layout.Schemas.Numbered(dir, b.Schema.ID+1), data)
	}
	return err
}

func widen[T any](object map[string]T) map[string]any {
	wide := map[string]any{}
	for name, value := range object {
		wide[name] = value
	}
	return wide
}

func createWhole(env *query.Env, b Base, target string, data []byte) (seen bool, err error) {
	p, err := stage(env, b.Writer, target, data)
	if err != nil {
		return false, err
	}
	defer p.close()
	if err := b.LastCall(); err != nil {
		return false, err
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
