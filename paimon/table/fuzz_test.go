package table

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/zone"
)

// FuzzOptions reads one text as each kind of option, and as a time zone.
func FuzzOptions(f *testing.F) {
	for _, value := range []string{"64 kb", "-1", "a, b", "2024-01-31 10:00:00.5", "2024-1-1T0:0:0+08", "GMT-0330", "Asia/Shanghai", "PST"} {
		f.Add("scan.timestamp", value)
	}
	f.Add("fields.a.default-value", "1")
	f.Add("data-file.path-directory", "data")
	f.Fuzz(func(t *testing.T, key, value string) {
		given := config.Options{key: value}
		size, sizeErr := given.Bytes(key, 0)
		if again, err := (config.Options{key: strconv.FormatInt(size, 10)}).Bytes(key, -1); err != nil || again != size {
			t.Errorf("%q is %d bytes, which reads back as %d, %v", value, size, again, err)
		}
		_, intErr := given.Int(key, 0)
		_, timeErr := parseTime(key, value, time.UTC)
		location, zoneErr := zone.Load(value)
		if zoneErr == nil {
			const day = 24 * 3600
			if offset := zone.OffsetsOf(location).At(int64(len(key)-20) << 27); offset <= -day || offset >= day {
				t.Errorf("%q is %d seconds ahead", value, offset)
			}
		}
		_, overlayErr := config.Parse(config.Options{"bucket": "1"}).Overlay(given)
		for _, err := range []error{sizeErr, intErr, timeErr, zoneErr, overlayErr, config.Parse(given).CheckRead(), checkScan(config.Parse(given))} {
			if err != nil && !errors.Is(err, fault.ErrInvalid) && !errors.Is(err, fault.ErrUnsupported) {
				t.Error(err)
			}
		}
	})
}
