package functions

import (
	"context"

	"duckdb-paimon-go/paimon/query"
)

// ResourcesName is the function that shows Resources. Its own handles are not among them.
const ResourcesName = "paimon_resources"

// Resources is what the extension holds at one moment.
type Resources struct {
	// For one database.
	BufferBytes, CacheBytes, FreeBytes, Files, Handles int64
	// For the process.
	OtherHandles, GoBytes, Goroutines, GoThreads int64
}

func resourcesFunction() Function {
	return Function{
		Name:        ResourcesName,
		Description: "Shows the memory, files and goroutines that the Paimon extension holds.",
		Example:     "FROM paimon_resources()",
		Forms:       [][]Param{{}},
		Bind:        bindResources,
	}
}

// bindResources looks at once, before its own run adds to what there is.
func bindResources(_ context.Context, _ *query.Env, in Input) (*Call, error) {
	return listing[Resources]{
		bigint("buffer_bytes", func(r Resources) int64 { return r.BufferBytes }),
		bigint("cache_bytes", func(r Resources) int64 { return r.CacheBytes }),
		bigint("free_bytes", func(r Resources) int64 { return r.FreeBytes }),
		bigint("open_files", func(r Resources) int64 { return r.Files }),
		bigint("handles", func(r Resources) int64 { return r.Handles }),
		bigint("other_handles", func(r Resources) int64 { return r.OtherHandles }),
		bigint("go_bytes", func(r Resources) int64 { return r.GoBytes }),
		bigint("goroutines", func(r Resources) int64 { return r.Goroutines }),
		bigint("go_threads", func(r Resources) int64 { return r.GoThreads }),
	}.of([]Resources{in.Resources()}), nil
}
