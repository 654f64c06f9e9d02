package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/snapshot"
)

func (t *table) CheckCommit(ctx context.Context, env *query.Env, b catalog.Base) error {
	if t.keepsOwnSnapshots {
		return t.directory.CheckCommit(ctx, env, b)
	}
	return nil
}

type commitRequest struct {
	TableID          string                        `json:"tableId"`
	BaseSnapshotUUID string                        `json:"baseSnapshotUuid,omitempty"`
	Snapshot         json.RawMessage               `json:"snapshot"`
	Statistics       []catalog.PartitionStatistics `json:"statistics"`
}

// Publish believes no answer but success. After any other it looks at who has the id, and sends the same snapshot again
// if nobody does: at most one copy can win.
func (t *table) Publish(ctx context.Context, env *query.Env, b catalog.Base, next *snapshot.Snapshot) (seen bool, err error) {
	if t.keepsOwnSnapshots {
		return t.directory.Publish(ctx, env, b, next)
	}
	encoded, err := next.Encode()
	if err == nil {
		err = query.Checkpoint(ctx)
	}
	if err != nil {
		return false, err
	}
	r := t.request("commit to the table %s", b.Branch, "commit")
	body := commitRequest{TableID: t.id, Snapshot: encoded, Statistics: append([]catalog.PartitionStatistics{}, b.Statistics...)}
	if b.Snapshot != nil {
		body.BaseSnapshotUUID = b.Snapshot.UUID
	}
	r.body, r.once = body, true
	var inFlight bool // a request may yet take effect
	var waited time.Duration
	for attempt := 0; ; attempt++ {
		var answer struct{ Success *bool }
		_, sendErr := t.catalog.call(ctx, env, r, &answer)
		f, _ := errors.AsType[*failure](sendErr)
		switch {
		case sendErr == nil && answer.Success == nil:
			sendErr, inFlight = t.catalog.malformed(r, errors.New("it lacks success")), true
		case sendErr == nil && *answer.Success:
			_ = b.LastCall() // a request can hang, so until now it could be interrupted
			return true, nil
		case f != nil && f.unsent && !inFlight && (!f.mayPass || attempt == mostRetries):
			return false, sendErr
		case f != nil && !f.unsent && (f.status/100 != 4 || f.code/100 != 4 || f.code == http.StatusRequestTimeout), fault.Fatal(sendErr):
			inFlight = true
		}
		isDecided, isOurs := false, false
		if f == nil || !f.unsent || inFlight {
			if isDecided, isOurs, err = t.outcome(ctx, env, b, next, inFlight); err != nil {
				return true, t.unknown(next, errors.Join(sendErr, err))
			}
		}
		wait := firstWait << attempt
		if f != nil {
			wait = max(wait, f.retryAfter)
		}
		isFinal := f != nil && !f.mayPass && f.code != 0 || sendErr != nil && !inFlight && (f == nil || !f.mayPass)
		switch waited += wait; {
		case isOurs:
			_ = b.LastCall()
			return true, nil
		case isDecided:
			return false, catalog.ErrOvertaken
		case !isFinal && attempt < mostRetries && waited <= longestWaiting:
			if err := sleep(ctx, wait); err != nil {
				return inFlight, err
			}
		case inFlight:
			return true, t.unknown(next, sendErr)
		case sendErr != nil:
			return false, sendErr
		default:
			return false, fault.Mark(fault.ErrIO, fmt.Errorf("the catalog %s refuses snapshot %d of %s, though it has none with that id. "+
				"Perhaps %s was written past the catalog; if so, its administrator must remove that file", t.catalog.URI, next.ID, t,
				layout.Snapshots.Numbered(layout.BranchDir(t.Path(), b.Branch), next.ID)))
		}
	}
}

func (t *table) unknown(next *snapshot.Snapshot, cause error) error {
	err := fmt.Errorf("it is not known whether snapshot %d of %s was committed, so its files were kept; see paimon_snapshots", next.ID, t)
	return fault.Mark(fault.ErrIO, errors.Join(err, cause))
}

// outcome reports whether the base has been built on or replaced, and if so, whether by next. After an unclear answer, only
// another snapshot under next's id, in the same table, shows that next has lost: a name can move, and a replica can lag.
func (t *table) outcome(ctx context.Context, env *query.Env, b catalog.Base, next *snapshot.Snapshot, isUnclear bool) (isDecided, isOurs bool, err error) {
	found, err := t.latest(ctx, env, b.Branch)
	if found != nil && found.ID > next.ID {
		found, err = t.snapshot(ctx, env, b.Branch, next.ID)
	}
	switch {
	case err != nil || found.Is(b.Snapshot):
		return false, false, err
	case found.Is(next):
		return true, true, nil
	case isUnclear && (found == nil || found.ID != next.ID):
		return false, false, nil
	}
	now, err := t.catalog.describe(ctx, env, t.database, t.name)
	if err == nil && now.ID != t.id {
		err = t.Missing(ctx, env)
	}
	return err == nil, false, err
}

// snapshot fails if there is none with this id.
func (t *table) snapshot(ctx context.Context, env *query.Env, branch string, id int64) (*snapshot.Snapshot, error) {
	var answer struct{ Snapshot json.RawMessage }
	_, err := t.catalog.call(ctx, env, t.request("load a snapshot of the table %s", branch, "snapshots", strconv.FormatInt(id, 10)), &answer)
	if isNotOffered(err) {
		return snapshot.History{Env: env, Dir: layout.BranchDir(t.Path(), branch)}.ByID(ctx, id)
	} else if err != nil {
		return nil, err
	}
	return snapshot.Parse(fmt.Sprintf("the catalog's snapshot %d of %s", id, t), answer.Snapshot)
}

// Alter cannot name the schema that it builds on, so the server applies the changes to its latest.
func (t *table) Alter(ctx context.Context, env *query.Env, b catalog.Base, changes []ddl.Change) error {
	r := t.request("alter the table %s", b.Branch)
	r.body, r.once = map[string]any{"changes": changes}, slices.ContainsFunc(changes, ddl.Change.ChangesColumns)
	_, err := t.catalog.call(ctx, env, r, nil)
	return err
}

func (t *table) CreateTag(ctx context.Context, env *query.Env, b catalog.Base, name string) error {
	if t.keepsOwnSnapshots {
		return t.directory.CreateTag(ctx, env, b, name)
	}
	r := t.request("tag the table %s", b.Branch, "tags")
	r.body = map[string]any{"tagName": name, "snapshotId": b.Snapshot.ID}
	return t.catalog.change(ctx, env, r)
}

func (t *table) DeleteTag(ctx context.Context, env *query.Env, b catalog.Base, name string) error {
	if t.keepsOwnSnapshots {
		return t.directory.DeleteTag(ctx, env, b, name)
	}
	return t.catalog.change(ctx, env, t.request("delete a tag of the table %s", b.Branch, "tags", name))
}
