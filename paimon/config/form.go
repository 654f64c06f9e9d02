package config

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

var (
	numberPattern   = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	statsPattern    = regexp.MustCompile(`^(none|counts|full|truncate\(0*[1-9]\d{0,8}\))$`)
	durationPattern = regexp.MustCompile(`^\d{1,14}\s*(d|h|m|min|s|ms|µs|ns|(day|hour|minute|sec|(milli|micro|nano)?second|milli|micro|nano)s?)?$`)
)

// checkForm refuses a value that Java cannot parse. It trims only sizes and durations. known.txt names the forms.
func checkForm(key, value, form string) (err error) {
	var ok bool
	var want string
	switch lower := strings.ToLower(value); form {
	case "text":
		return nil
	case "size":
		_, err = parseBytes(key, value)
		return err
	case "bool":
		ok, want = lower == "true" || lower == "false", "true or false"
	case "int":
		_, err = strconv.ParseInt(value, 10, 32)
		ok, want = err == nil, "a whole number of 32 bits"
	case "long":
		_, err = strconv.ParseInt(value, 10, 64)
		ok, want = err == nil, "a whole number"
	case "number":
		ok, want = numberPattern.MatchString(value), "a number"
	case "duration":
		ok, want = durationPattern.MatchString(word(value)), "a duration such as '30 s', '10 min', '1 h' or '7 d'"
	case "stats":
		ok, want = statsPattern.MatchString(lower), "none, counts, full or a length such as truncate(16)"
	default:
		if inner, isList := strings.CutPrefix(form, "levels:"); isList {
			return checkLevels(key, value, inner)
		}
		choices := strings.Split(form, "|")
		ok, want = slices.Contains(choices, lower), "one of "+strings.Join(choices, ", ")
	}
	if !ok {
		return fault.Invalid("option '%s' must be %s, not '%s'", key, want, value)
	}
	return nil
}

func checkLevels(key, value, form string) error {
	seen := map[int64]bool{}
	for item := range strings.SplitSeq(value, ",") {
		text, setting, _ := strings.Cut(strings.TrimSpace(item), ":")
		level, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
		if err != nil || seen[level] || setting == "" || strings.ContainsAny(setting, `:'"`) {
			return fault.Invalid("option '%s' must give each level once, as in '0:a,1:b', not '%s'", key, value)
		}
		seen[level] = true
		if err := checkForm(key, strings.TrimSpace(setting), form); err != nil {
			return err
		}
	}
	return nil
}
