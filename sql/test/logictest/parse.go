// Package logictest runs sqllogictest scripts in DuckDB's dialect over database/sql.
//
// It knows statement (ok, error, maybe), query (with rowsort, a label or a named connection), loop and foreach,
// require, <REGEX>: and <!REGEX>: in results and errors, and {TEST_DIR}.
package logictest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Record is a statement or a query.
type Record struct {
	Line       int
	Kind       string // "ok", "error", "maybe" or "query"
	Connection string
	SQL        string
	// Expected is the lines after "----": rows, or a part of the error.
	Expected []string
	Columns  int
	Sorted   bool
	// Label names a result that every query with the same label must share.
	Label string
}

type line struct {
	number int
	text   string
}

// Parse returns a script's records, with loops unrolled.
func Parse(script string) ([]Record, error) {
	var lines []line
	for i, text := range strings.Split(script, "\n") {
		lines = append(lines, line{i + 1, strings.TrimSuffix(text, "\r")})
	}
	return parse(lines)
}

func parse(lines []line) ([]Record, error) {
	var records []Record
	for len(lines) > 0 {
		head, words := lines[0], strings.Fields(lines[0].text)
		var found []Record
		var err error
		used := 1
		switch {
		case len(words) == 0 || strings.HasPrefix(words[0], "#"):
		case slices.Equal(words, []string{"require", "paimon"}):
		case words[0] == "loop" || words[0] == "foreach":
			found, used, err = parseLoop(words, lines)
		default:
			for used < len(lines) && lines[used].text != "" {
				used++
			}
			found = make([]Record, 1)
			found[0], err = parseRecord(words, lines[:used])
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", head.number, err)
		}
		records, lines = append(records, found...), lines[used:]
	}
	return records, nil
}

func parseRecord(words []string, lines []line) (Record, error) {
	r := Record{Line: lines[0].number}
	var body []string
	for _, l := range lines[1:] {
		body = append(body, l.text)
	}
	if i := slices.Index(body, "----"); i >= 0 {
		body, r.Expected = body[:i], body[i+1:]
	}
	r.SQL = strings.TrimSuffix(strings.TrimSpace(strings.Join(body, "\n")), ";")
	switch {
	case len(words) < 2 || r.SQL == "":
		return r, fmt.Errorf("%q is incomplete", lines[0].text)
	case words[0] == "statement" && slices.Contains([]string{"ok", "error", "maybe"}, words[1]):
		r.Kind, r.Connection = words[1], strings.Join(words[2:], "")
		if r.Kind != "ok" && len(r.Expected) == 0 {
			return r, fmt.Errorf("statement %s needs a message after ----", r.Kind)
		}
	case words[0] == "query" && len(words) <= 4:
		r.Kind, r.Columns = "query", len(words[1])
		if len(words) > 2 {
			if r.Sorted = words[2] == "rowsort" || words[2] == "sort"; !r.Sorted && words[2] != "nosort" {
				r.Connection = words[2]
			}
			r.Label = strings.Join(words[3:], "")
		}
	default:
		return r, fmt.Errorf("%q is no command", lines[0].text)
	}
	return r, nil
}

func parseLoop(words []string, lines []line) (records []Record, used int, err error) {
	values, err := loopValues(words)
	if err != nil {
		return nil, 0, err
	}
	for depth := 0; used == 0 || depth > 0; used++ {
		if used == len(lines) {
			return nil, 0, fmt.Errorf("%s has no endloop", words[0])
		}
		switch first, _, _ := strings.Cut(strings.TrimSpace(lines[used].text), " "); first {
		case "loop", "foreach":
			depth++
		case "endloop":
			depth--
		}
	}
	for _, value := range values {
		body := slices.Clone(lines[1:max(used-1, 1)])
		replacer := strings.NewReplacer("${"+words[1]+"}", value, "{"+words[1]+"}", value)
		for i := range body {
			body[i].text = replacer.Replace(body[i].text)
		}
		unrolled, err := parse(body)
		if err != nil {
			return nil, 0, err
		}
		records = append(records, unrolled...)
	}
	return records, used, nil
}

func loopValues(words []string) ([]string, error) {
	const most = 10_000
	if words[0] == "foreach" && len(words) > 2 {
		return words[2:], nil
	}
	var from, to int16
	if _, err := fmt.Sscanf(strings.Join(words, " "), "loop %s %d %d", new(string), &from, &to); err != nil || int(to)-int(from) > most {
		return nil, fmt.Errorf("%q is no loop of at most %d turns", strings.Join(words, " "), most)
	}
	var values []string
	for i := from; i < to; i++ {
		values = append(values, strconv.Itoa(int(i)))
	}
	return values, nil
}
