package logictest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Runner runs the records of one script against one database.
type Runner struct {
	DB      *sql.DB
	TestDir string

	connections map[string]*sql.Conn
	labelled    map[string][][]string
}

// Close closes the connections that the script opened.
func (r *Runner) Close() error {
	var errs []error
	for _, conn := range r.connections {
		errs = append(errs, conn.Close())
	}
	return errors.Join(errs...)
}

// Run says what is wrong with the outcome of a record, if anything.
func (r *Runner) Run(ctx context.Context, record Record) error {
	if r.connections == nil {
		r.connections, r.labelled = map[string]*sql.Conn{}, map[string][][]string{}
	}
	conn, ok := r.connections[record.Connection]
	if !ok {
		var err error
		if conn, err = r.DB.Conn(ctx); err != nil {
			return err
		}
		r.connections[record.Connection] = conn
	}
	text := strings.NewReplacer("{TEST_DIR}", r.TestDir, "__TEST_DIR__", r.TestDir).Replace(record.SQL)
	if record.Kind == "query" {
		rows, err := Query(ctx, conn, text)
		if err != nil {
			return err
		}
		return r.checkRows(record, rows)
	}
	_, err := conn.ExecContext(ctx, text)
	wanted := strings.Join(record.Expected, "\n")
	switch {
	case record.Kind == "ok" || err == nil && record.Kind == "maybe":
		return err
	case err == nil:
		return fmt.Errorf("it succeeded, but should fail with %q", wanted)
	case !strings.Contains(err.Error(), wanted) && !matches(wanted, err.Error()):
		return fmt.Errorf("it should fail with %q, but: %w", wanted, err)
	}
	return nil
}

var isSelect = regexp.MustCompile(`(?i)^\s*(select|from|with|values|describe|show|\()`)

// Query returns a query's rows as DuckDB spells them, with "NULL" and "(empty)".
func Query(ctx context.Context, conn *sql.Conn, text string, args ...any) ([][]string, error) {
	if isSelect.MatchString(text) {
		text = "SELECT COLUMNS(*)::VARCHAR FROM (" + text + "\n)"
	}
	rows, err := conn.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	var result [][]string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(values))
		for i, v := range values {
			switch v {
			case nil:
				row[i] = "NULL"
			case "":
				row[i] = "(empty)"
			default:
				row[i] = fmt.Sprint(v)
			}
		}
		result = append(result, row)
	}
	return result, rows.Err()
}

func (r *Runner) checkRows(record Record, rows [][]string) error {
	if len(rows) > 0 && len(rows[0]) != record.Columns {
		return fmt.Errorf("it has %d columns, not %d", len(rows[0]), record.Columns)
	}
	if record.Sorted {
		slices.SortFunc(rows, slices.Compare)
	}
	if record.Label != "" {
		if earlier, ok := r.labelled[record.Label]; ok && !slices.EqualFunc(rows, earlier, slices.Equal) {
			return fmt.Errorf("it gives\n%s\nbut %s was\n%s", show(rows), record.Label, show(earlier))
		}
		if r.labelled[record.Label] = rows; len(record.Expected) == 0 {
			return nil
		}
	}
	// Expected values come a row to a line, or a value to a line.
	wanted := strings.FieldsFunc(strings.Join(record.Expected, "\t"), func(r rune) bool { return r == '\t' })
	if !slices.EqualFunc(wanted, slices.Concat(rows...), matches) {
		return fmt.Errorf("it gives\n%s\nnot\n%s", show(rows), strings.Join(record.Expected, "\n"))
	}
	return nil
}

func matches(wanted, got string) bool {
	for prefix, outcome := range map[string]bool{"<REGEX>:": true, "<!REGEX>:": false} {
		if pattern, ok := strings.CutPrefix(wanted, prefix); ok {
			matched, err := regexp.MatchString("(?s)^(?:"+pattern+")$", got)
			return err == nil && matched == outcome
		}
	}
	a, errA := strconv.ParseFloat(wanted, 64)
	b, errB := strconv.ParseFloat(got, 64)
	isClose := errA == nil && errB == nil && strings.Contains(wanted, ".") && math.Abs(a-b) <= 1e-6*math.Abs(a)
	return wanted == got || isClose || wanted == "1" && got == "true" || wanted == "0" && got == "false"
}

func show(rows [][]string) string {
	const most = 20
	var lines []string
	for _, row := range rows[:min(len(rows), most)] {
		lines = append(lines, strings.Join(row, "\t"))
	}
	return fmt.Sprintf("%s\n(%d rows)", strings.Join(lines, "\n"), len(rows))
}
