package partitiontime

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

type unit int

const (
	year unit = iota
	month
	day
	hour
	minute
	second
	units
)

// symbol is a run of one letter of Java's DateTimeFormatter, or some text.
type symbol struct {
	letter byte // 0 for text
	width  int
	text   string
}

// mostLetters has the letters that a chain table may use, and how long a run of each may be.
var mostLetters = map[rune]int{'y': 4, 'u': 4, 'M': 3, 'L': 3, 'd': 2, 'D': 3, 'H': 2, 'k': 2, 'm': 2, 's': 2}

func symbolsOf(formatter string) (symbols []symbol, _ error) {
	for formatter != "" {
		c, size := utf8.DecodeRuneInString(formatter)
		s := symbol{text: formatter[:size]}
		switch {
		case c == '\'':
			if s.text, size = quoted(formatter); size < 0 {
				return nil, errors.New("the formatter has a quote that does not end")
			}
		case unicode.IsLetter(c) || strings.ContainsRune("[]{}#", c):
			size = len(formatter) - len(strings.TrimLeft(formatter, string(c)))
			if size > mostLetters[c] {
				return nil, fmt.Errorf("%s is not supported in the formatter", formatter[:size])
			}
			s = symbol{letter: formatter[0], width: size}
		}
		symbols, formatter = append(symbols, s), formatter[size:]
	}
	return symbols, nil
}

// quoted returns the text that starts with a quote, in which two stand for one, and its size or -1.
func quoted(formatter string) (text string, size int) {
	for i := 1; i < len(formatter); i++ {
		switch {
		case formatter[i] != '\'':
		case strings.HasPrefix(formatter[i:], "''"):
			i++
		case i == 1:
			return "'", 2
		default:
			return strings.ReplaceAll(formatter[1:i], "''", "'"), i + 1
		}
	}
	return "", -1
}

func (s symbol) units() []unit {
	switch s.letter {
	case 'y', 'u':
		return []unit{year}
	case 'M', 'L':
		return []unit{month}
	case 'd':
		return []unit{day}
	case 'D':
		return []unit{month, day}
	case 'H', 'k':
		return []unit{hour}
	case 'm':
		return []unit{minute}
	case 's':
		return []unit{second}
	}
	return nil
}

func (s symbol) isMonthName() bool { return (s.letter == 'M' || s.letter == 'L') && s.width == 3 }
func (s symbol) isNumber() bool    { return s.letter != 0 && !s.isMonthName() }
func (s symbol) isShortYear() bool { return (s.letter == 'y' || s.letter == 'u') && s.width == 2 }

// fields is what has been read of a time.
type fields struct {
	values    [units]int
	dayOfYear int
}

// read reports whether text is all that the symbols spell.
func (f *fields) read(symbols []symbol, text string) (ok bool) {
	for i, s := range symbols {
		switch {
		case s.letter == 0:
			text, ok = strings.CutPrefix(text, s.text)
		case s.isMonthName():
			name := text[:min(s.width, len(text))]
			t, err := time.Parse("Jan", name)
			f.values[month], text, ok = int(t.Month()), text[len(name):], err == nil
		default:
			n := digitsOf(symbols[i:], text)
			text, ok = text[n:], n >= s.width && f.set(s, text[:n])
		}
		if !ok {
			return false
		}
	}
	return text == ""
}

// digitsOf returns how many digits the first symbol takes. One that may grow leaves enough for the numbers right after it.
func digitsOf(symbols []symbol, text string) int {
	n := len(text) - len(strings.TrimLeft(text, "0123456789"))
	if s := symbols[0]; s.width > 1 && s.letter != 'D' && (s.width != 3 || s.units()[0] != year) {
		return min(n, s.width)
	}
	for _, s := range symbols[1:] {
		if !s.isNumber() {
			break
		}
		n -= s.width
	}
	return max(n, 0)
}

func (f *fields) set(s symbol, digits string) bool {
	n, err := strconv.Atoi(digits)
	least, most := [units]int{1, 1, 1}, [units]int{9999, 12, 31, 23, 59, 59}
	switch u := s.units()[0]; {
	case err != nil:
		return false
	case s.letter == 'D':
		f.dayOfYear = n
		return 1 <= n && n <= 366
	case s.letter == 'k':
		f.values[hour] = n % 24
		return 1 <= n && n <= 24
	case s.isShortYear():
		f.values[year] = 2000 + n
		return true
	default:
		f.values[u] = n
		return least[u] <= n && n <= most[u]
	}
}

func (f *fields) time() time.Time {
	v := f.values
	if f.dayOfYear > 0 {
		v[month], v[day] = 1, f.dayOfYear
	} else {
		// As in Java, the 31st of a shorter month is its last day.
		v[day] = min(v[day], time.Date(v[year], time.Month(v[month]+1), 0, 0, 0, 0, 0, time.UTC).Day())
	}
	return time.Date(v[year], time.Month(v[month]), v[day], v[hour], v[minute], v[second], 0, time.UTC)
}

func spell(symbols []symbol, t time.Time) string {
	values := [units]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}
	var text []byte
	for _, s := range symbols {
		switch {
		case s.letter == 0:
			text = append(text, s.text...)
		case s.isMonthName():
			text = t.AppendFormat(text, "Jan")
		case s.letter == 'D':
			text = fmt.Appendf(text, "%0*d", s.width, t.YearDay())
		case s.letter == 'k' && t.Hour() == 0:
			text = append(text, "24"...)
		case s.isShortYear():
			text = t.AppendFormat(text, "06")
		default:
			text = fmt.Appendf(text, "%0*d", s.width, values[s.units()[0]])
		}
	}
	return string(text)
}
