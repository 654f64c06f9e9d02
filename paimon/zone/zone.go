// Package zone finds time zones by the names that Java knows, also on a machine that has no zone files.
package zone

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // containers often have no zone files

	"duckdb-paimon-go/paimon/fault"
)

// named holds the *time.Location of each region that has been loaded. There are only some hundreds.
var named sync.Map

// Load returns the zone of a region (Asia/Shanghai, PRC), of one of Java's short ids (PST, CTT), or of an offset east of
// Greenwich (+08:00, GMT+8, UTC-0330). An unknown name is fault.ErrInvalid.
func Load(name string) (*time.Location, error) {
	id := expand(name)
	if seconds, ok := parseOffset(id); ok {
		if seconds == 0 {
			return time.UTC, nil
		}
		return time.FixedZone(name, seconds), nil
	}
	if found, ok := named.Load(id); ok {
		return found.(*time.Location), nil
	}
	// The last two would be the machine's own zone.
	if id != "" && id != "Local" && id != "localtime" {
		if location, err := time.LoadLocation(id); err == nil {
			named.Store(id, location)
			return location, nil
		}
	}
	return nil, fault.Invalid("unknown time zone %q; give a region such as 'Asia/Shanghai' or an offset such as '+08:00'", name)
}

// shortIDs is java.time.ZoneId.SHORT_IDS.
var shortIDs = [...][2]string{
	{"ACT", "Australia/Darwin"}, {"AET", "Australia/Sydney"}, {"AGT", "America/Argentina/Buenos_Aires"},
	{"ART", "Africa/Cairo"}, {"AST", "America/Anchorage"}, {"BET", "America/Sao_Paulo"}, {"BST", "Asia/Dhaka"},
	{"CAT", "Africa/Harare"}, {"CNT", "America/St_Johns"}, {"CST", "America/Chicago"}, {"CTT", "Asia/Shanghai"},
	{"EAT", "Africa/Addis_Ababa"}, {"ECT", "Europe/Paris"}, {"EST", "-05:00"}, {"HST", "-10:00"}, //nolint:misspell // it is an id
	{"IET", "America/Indiana/Indianapolis"}, {"IST", "Asia/Kolkata"}, {"JST", "Asia/Tokyo"}, {"MIT", "Pacific/Apia"},
	{"MST", "-07:00"}, {"NET", "Asia/Yerevan"}, {"NST", "Pacific/Auckland"}, {"PLT", "Asia/Karachi"},
	{"PNT", "America/Phoenix"}, {"PRT", "America/Puerto_Rico"}, {"PST", "America/Los_Angeles"},
	{"SST", "Pacific/Guadalcanal"}, {"VST", "Asia/Ho_Chi_Minh"},
}

// expand returns the region or offset that Java means by a name.
func expand(name string) string {
	for _, id := range shortIDs {
		if id[0] == name {
			name = id[1]
		}
	}
	for _, regions := range merged {
		if strings.Contains(regions[1], name) && slices.Contains(strings.Fields(regions[1]), name) {
			return regions[0]
		}
	}
	return name
}

// parseOffset reads [GMT|UTC|UT]±h[h][[:]mm[[:]ss]], and the plain names of UTC.
func parseOffset(name string) (seconds int, ok bool) {
	if name == "Z" || name == "Etc/UTC" {
		return 0, true
	}
	for _, prefix := range []string{"GMT", "UTC", "UT"} {
		if rest, found := strings.CutPrefix(name, prefix); found {
			if name = rest; name == "" {
				return 0, true
			}
			break
		}
	}
	if len(name) < 2 || name[0] != '+' && name[0] != '-' {
		return 0, false
	}
	parts := strings.Split(name[1:], ":")
	for compact := len(parts) == 1; compact && len(parts[0]) > 2 && len(parts) <= 3; {
		cut := len(parts[0]) - 2
		parts = append([]string{parts[0][:cut], parts[0][cut:]}, parts[1:]...)
	}
	if len(parts) > 3 {
		return 0, false
	}
	unit := 3600
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || len(part) > 2 || i == 0 && n > 23 || i > 0 && (len(part) < 2 || n > 59) {
			return 0, false
		}
		seconds, unit = seconds+int(n)*unit, unit/60
	}
	if name[0] == '-' {
		seconds = -seconds
	}
	return seconds, true
}
