package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
)

func TestNumericOptions(t *testing.T) {
	for text, want := range map[string]int64{"12": 12, "3b": 3, " 64 KB ": 64 << 10, "2m": 2 << 20, "1 tebibytes": 1 << 40} {
		if got, err := (config.Options{"k": text}).Bytes("k", 0); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "kb", "1.5 mb", "-1", "1 parsec", "9999999999 tb"} {
		if _, err := (config.Options{"k": text}).Bytes("k", 0); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("%q: got %v", text, err)
		}
	}
	options := config.Options{"good": " -2", "bad": "2x"}
	good, _ := options.Int("good", 0)
	absent, _ := options.Int("absent", 7)
	if _, err := options.Int("bad", 0); good != -2 || absent != 7 || !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("got %d, %d and %v", good, absent, err)
	}
}

func TestFormerNamesAreFallenBackOn(t *testing.T) {
	c := config.Parse(config.Options{"log.scan": "Latest", "deduplicate.ignore-delete": "true", "partial-update.ignore-delete": "false"})
	if c.ScanMode != "latest" || !c.IgnoreDelete {
		t.Errorf("got %q and %v", c.ScanMode, c.IgnoreDelete)
	}
	if c = config.Parse(config.Options{"log.scan": "latest", "scan.mode": "full"}); c.ScanMode != "full" {
		t.Errorf("the former name won: %q", c.ScanMode)
	}
}

func TestACallReplacesAnOptionUnderAnyName(t *testing.T) {
	stored := config.Parse(config.Options{"ignore-delete": "true", "log.scan": "from-timestamp", "log.scan.timestamp-millis": "5"})
	c, err := stored.Overlay(config.Options{"deduplicate.ignore-delete": "false", "scan.tag-name": "v1"})
	if err != nil || c.IgnoreDelete || c.TimestampMillis.IsSet || c.ScanMode != "default" || c.Tag != "v1" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestTheDigestChangesWithAllButTheChoiceOfASnapshot(t *testing.T) {
	for _, s := range config.Specs() {
		changes := config.Parse(config.Options{s.Keys[0]: "1"}).Digest != config.Parse(nil).Digest
		if chooses := s.Call == "snapshot" || s.Call == "range"; changes == chooses {
			t.Errorf("%s: the digest changes: %v", s.Keys[0], changes)
		}
	}
}

// Each of the manual's lists starts a row of a table with its title, and goes on while the first cell is empty.
func TestTheManualListsTheOptions(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(paimontest.Root(), "docs", "tables.md"))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string][]string{}
	note := func(key string, s config.Spec) {
		switch {
		case s.Read == "refuse":
			want["Refused"] = append(want["Refused"], key)
		case s.Call != "" && s.Read == "ignore":
			want["Without effect"] = append(want["Without effect"], key)
		case s.Call != "":
			want["Honoured"] = append(want["Honoured"], key)
		}
	}
	for _, s := range config.Specs() {
		note(s.Keys[0], s)
	}
	for _, s := range config.ColumnSpecs() {
		note("fields.*."+s.Keys[0], s)
	}
	for title, keys := range want {
		var got []string
		list := regexp.MustCompile(`(?m)^\| ` + title + ` \|.*\n(\| \|.*\n)*`).Find(manual)
		for _, row := range strings.Split(strings.TrimSpace(string(list)), "\n") {
			for _, key := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(strings.Split(row+"||", "|")[2], -1) {
				got = append(got, key[1])
			}
		}
		slices.Sort(got)
		if slices.Sort(keys); !slices.Equal(got, keys) {
			t.Errorf("%s: the manual lists\n%v\nbut the table has\n%v", title, got, keys)
		}
	}
}
