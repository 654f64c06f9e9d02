package formattable

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

func checkLines(key, delimiter string) error {
	if !slices.Contains([]string{"\n", "\r", "\r\n"}, delimiter) {
		return fault.Unsupported("option '%s' = %q is not supported for a format table, since DuckDB ends lines only at CR and LF", key, delimiter)
	}
	return nil
}

func checkCSV(c *config.Config) error {
	marks := []string{c.CSVFieldDelimiter, c.CSVQuote, c.CSVEscape}
	if slices.ContainsFunc(marks, func(mark string) bool { return utf8.RuneCountInString(mark) != 1 }) ||
		marks[0] == marks[1] || marks[0] == marks[2] || marks[1] == marks[2] && marks[1] != "\x00" {
		return fault.Invalid("options 'csv.field-delimiter', 'csv.quote-character' and 'csv.escape-character' must be three different characters, not %q", marks)
	}
	if err := c.CSVMode.Check("csv.mode", "permissive", "failfast"); err != nil {
		return err // which rows Java drops as malformed depends on the columns that it reads
	}
	return checkLines("csv.line-delimiter", c.CSVLineDelimiter)
}

// lines has each line of the files as a column, which is NULL if it is empty.
func lines(files string, skipped int) string {
	return fmt.Sprintf("read_csv(%s, columns := {'line': 'VARCHAR'}, auto_detect := false, header := false, skip := %d, "+
		"delim := '', quote := '', escape := '', %s)", files, skipped, fileOptions)
}

func textRows(_ Table, _ *query.Env, files string, _ []types.Field) reading {
	return reading{reader: lines(files, 0), values: []string{"coalesce(line, '')"}}
}

// csvRows splits the lines itself. read_csv would skip blank ones, take line breaks within quotes, keep an escape outside them,
// and reject lines of another length, in all of which Java differs.
func csvRows(t Table, _ *query.Env, files string, fields []types.Field) reading {
	var values []string
	c, skipped := t.Schema.Config, 0
	if c.CSVHeader {
		skipped = 1
	}
	for i, f := range fields {
		values = append(values, t.parse(fmt.Sprintf("cells[%d]", i+1), f.Name, f.Type, c.CSVMode == "permissive"))
	}
	return reading{reader: lines(files, skipped), derived: cells(c) + " AS cells", values: values}
}

// cells is the list of a line's texts, with NULL for each that stands for it.
func cells(c *config.Config) string {
	const blank = `[\t-\r\x1c- \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200A}\x{2028}\x{2029}\x{205F}\x{3000}]*`
	code := func(mark string) string { return fmt.Sprintf(`\x{%X}`, []rune(mark)[0]) }
	marked := func(pattern string) string {
		return literal(strings.NewReplacer("D", code(c.CSVFieldDelimiter), "Q", code(c.CSVQuote), "E", code(c.CSVEscape)).Replace(pattern))
	}
	const cell = `(Q(?:[^QE]|E.|QQ)*Q|(?:[^DQE]|E[^DQE])*)D`
	delimiter, quote, null := literal(c.CSVFieldDelimiter), literal(c.CSVQuote), literal(c.CSVNull)
	ended := "line || " + delimiter
	unescaped := func(text string) string {
		return fmt.Sprintf(`regexp_replace(%s, %s, '\1\2', 'g')`, text, marked(`E(.)|Q(Q)`))
	}
	return "CASE WHEN line IS NULL OR regexp_full_match(line, " + literal(blank) + ") THEN []" +
		fmt.Sprintf(" WHEN NOT contains(line, %s) AND NOT contains(line, %s) THEN list_transform(string_split(line, %s), lambda c: nullif(c, %s))",
			quote, literal(c.CSVEscape), delimiter, null) +
		fmt.Sprintf(" WHEN regexp_full_match(%s, %s) THEN list_transform(regexp_extract_all(%[1]s, %[3]s, 1), ", ended, marked(`(?:`+cell+`)*`), marked(cell)) +
		fmt.Sprintf("lambda c: CASE WHEN starts_with(c, %s) THEN %s ELSE nullif(%s, %s) END)", quote, unescaped("c[2:-2]"), unescaped("c"), null) +
		" ELSE " + failure(`'a stray quote or escape, or a line break within quotes, is not supported: '`, "left(line, 100)") + " END"
}
