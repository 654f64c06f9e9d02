package zone

import (
	"archive/zip"
	_ "embed"
	"io/fs"
	"strings"
	"sync"
	"time"
)

// zoneinfo is Go's build of the IANA time zone database, which is in the public domain. Package time would prefer the
// machine's files even to its own embedded copy, and the rows of a table would then depend on the machine.
//
//go:generate install -m 644 $GOROOT/lib/time/zoneinfo.zip .
//go:embed zoneinfo.zip
var zoneinfo string

var database = sync.OnceValues(func() (*zip.Reader, error) {
	return zip.NewReader(strings.NewReader(zoneinfo), int64(len(zoneinfo)))
})

func loadRegion(name string) (*time.Location, error) {
	regions, err := database()
	if err != nil {
		return nil, err
	}
	data, err := fs.ReadFile(regions, name)
	if err != nil {
		return nil, err
	}
	return time.LoadLocationFromTZData(name, data)
}
