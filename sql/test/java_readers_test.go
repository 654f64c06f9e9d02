//go:build java

package test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var javaLives = flag.Int("lives", 3, "how often the table under concurrent readers is created")

// A state is what a snapshot holds: for each id, the number of the write that gave it its row.
type state map[int]int

// A question is a query of a table, and how to answer it from a state.
type question struct {
	query  string
	answer func(state) string
}

func itemOf(id, write int) int { return (id*7 + write) % 50 }

func sums(s state, wanted func(id, write int) bool) string {
	var count, sum int
	for id, write := range s {
		if wanted(id, write) {
			count, sum = count+1, sum+(id+1)*write
		}
	}
	return fmt.Sprint(count, sum)
}

func questionsOf(table string, item int) []question {
	const selectSums = "SELECT count(*), coalesce(sum((id + 1) * write), 0)::BIGINT FROM "
	return []question{
		{selectSums + table, func(s state) string { return sums(s, func(int, int) bool { return true }) }},
		{fmt.Sprint(selectSums, table, " WHERE item = ", item), func(s state) string {
			return sums(s, func(id, write int) bool { return itemOf(id, write) == item })
		}},
		{"SELECT count(*) FROM " + table, func(s state) string { return fmt.Sprint(len(s)) }},
	}
}

// inOneTransaction asks all the questions in one statement, in which an attached table is one snapshot.
func inOneTransaction(questions []question) question {
	var queries []string
	for _, q := range questions {
		queries = append(queries, "("+q.query+")")
	}
	return question{"FROM " + strings.Join(queries, ", "), func(s state) string {
		var answers []string
		for _, q := range questions {
			answers = append(answers, q.answer(s))
		}
		return strings.Join(answers, " ")
	}}
}

// timeline is the states that the table goes through. A reader may see those from the last that was complete when it
// began to the last that was begun when it ended.
type timeline struct {
	mu       sync.Mutex
	past     []step
	complete int
}

type step struct {
	state    state
	deletes  bool // it may delete files
	replaces bool // the table may be absent
}

func (l *timeline) advance(next step, do func()) {
	l.mu.Lock()
	l.past = append(l.past, next)
	l.mu.Unlock()
	do()
	l.mu.Lock()
	l.complete++
	l.mu.Unlock()
}

func (l *timeline) during(do func()) []step {
	l.mu.Lock()
	first := l.complete
	l.mu.Unlock()
	do()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.past[first:]
}

var (
	saysExpired = regexp.MustCompile(`expired`)
	saysAbsent  = regexp.MustCompile(`Table with name \S+ does not exist|not a Paimon table`)
)

// judge names an outcome that the steps allow, or returns "".
func judge(steps []step, q question, got string, err error) string {
	switch {
	case err == nil && slices.ContainsFunc(steps, func(s step) bool { return q.answer(s.state) == got }):
		return "answered"
	case err == nil:
	case saysExpired.MatchString(err.Error()) && slices.ContainsFunc(steps[1:], func(s step) bool { return s.deletes }):
		return "expired"
	case saysAbsent.MatchString(err.Error()) && slices.ContainsFunc(steps[1:], func(s step) bool { return s.replaces }):
		return "absent"
	}
	return ""
}

func (o oracle) testConcurrentReaders(t *testing.T) {
	db, warehouse := open(t), t.TempDir()
	w := writer{javaTable{connectTo(t, db), o, filepath.Join(warehouse, "default.db"), ""}, &timeline{past: []step{{}}}, 0}
	w.create(0)
	w.rows("ATTACH %s AS lake (TYPE paimon)", quote(warehouse))

	var readers sync.WaitGroup
	var mu sync.Mutex
	outcomes, done := map[string]int{}, make(chan struct{})
	defer func() {
		close(done)
		readers.Wait()
		if t.Log(outcomes); outcomes["answered"] == 0 {
			t.Error("no query was answered")
		}
	}()
	for seed := range uint64(16) {
		c, random := connectTo(t, db), rand.New(rand.NewPCG(seed, 0))
		readers.Go(func() {
			for !t.Failed() {
				item := random.IntN(50)
				attached := questionsOf(`lake."table"`, item)
				all := slices.Concat(questionsOf("paimon_scan("+w.path()+")", item), attached, []question{inOneTransaction(attached)})
				q := all[random.IntN(len(all))]
				var rows [][]string
				var err error
				steps := w.during(func() { rows, err = c.try("%s", q.query) })
				outcome := judge(steps, q, strings.Join(slices.Concat(rows...), " "), err)
				if outcome == "" {
					t.Errorf("%s\ngave %v, %v\nduring %d steps, the first of which gives %s", q.query, rows, err, len(steps), q.answer(steps[0].state))
				}
				mu.Lock()
				outcomes[outcome]++
				mu.Unlock()
				select {
				case <-done:
					return
				case <-time.After(time.Duration(random.IntN(20)) * time.Millisecond): // leaves Java some of the processor
				}
			}
		})
	}
	for life := 0; life < *javaLives && !t.Failed(); life++ {
		w.live(life)
		w.create(life + 1)
	}
}

// writer has Java change the table, and notes what that makes of it.
type writer struct {
	javaTable
	*timeline
	writes int
}

// The lives of the table have their columns under different ids.
var definitions = []string{
	"id INT, write INT, item INT primary key id options bucket=2 deletion-vectors.enabled=true pk-btree.index.columns=item",
	"item INT, id INT, write INT" + evolving + "deletion-vectors.enabled=true global-index.column-update-action=IGNORE",
	"write INT, item INT, id INT primary key id options bucket=3",
}

func isKeyed(life int) bool {
	return strings.Contains(definitions[life%len(definitions)], "primary key")
}

func (w *writer) now() state { return w.past[len(w.past)-1].state }

func (w *writer) create(life int) {
	w.advance(step{deletes: true, replaces: true}, func() {
		// Moved first: while a directory is being emptied, it is a damaged table and no longer any snapshot.
		dropped := filepath.Join(w.t.TempDir(), "dropped")
		if err := os.Rename(filepath.Join(w.dir, "table"), dropped); err != nil && life > 0 {
			w.t.Fatal(err)
		}
		w.java("create " + definitions[life%len(definitions)])
	})
}

func (w *writer) write(from, to int) {
	w.writes++
	next := state{}
	maps.Copy(next, w.now())
	for id := from; id < to; id++ {
		next[id] = w.writes
	}
	w.advance(step{state: next}, func() {
		w.java(fmt.Sprintf("write SELECT id, %d AS write, (id * 7 + %[1]d) %% 50 AS item FROM range(%d, %d) t(id)", w.writes, from, to))
	})
}

func (w *writer) delete(remainder int) {
	next := maps.Clone(w.now())
	maps.DeleteFunc(next, func(id, _ int) bool { return id%11 == remainder })
	w.advance(step{state: next}, func() { w.java(fmt.Sprint("delete where id % 11 = ", remainder)) })
}

// maintain runs steps that leave the rows as they are.
func (w *writer) maintain(deletes bool, steps ...string) {
	w.advance(step{state: w.now(), deletes: deletes}, func() { w.java(steps...) })
}

func (w *writer) live(life int) {
	const rows = 2000
	overlap := 0
	if isKeyed(life) {
		overlap = rows / 2
	}
	w.write(0, rows)
	for round := 1; round <= 2; round++ {
		if !isKeyed(life) {
			w.maintain(false, "index btree item")
		}
		w.delete(round)

		// The next commit takes the id of the one that is rolled back.
		before, id := w.now(), w.text("SELECT max(snapshot_id) FROM paimon_snapshots(%s)", w.path())
		w.write(round*rows-overlap, round*rows+rows/2)
		w.advance(step{state: before, deletes: true}, func() { w.java("rollback " + id) })
		w.write(round*rows-overlap, (round+1)*rows)

		w.maintain(false, "compact")
		w.maintain(true, "expire keep 1")
	}
}
