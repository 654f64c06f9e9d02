// The contract between the Go core and the C++ shell.
//
// Handles are opaque, never 0, and given back with one call of release. A handle may outlive the one it came from.
// A call that takes a paimon_error fills it on failure, and the receiver frees its message with free().
// Arguments are borrowed for the call. No Go panic leaves the core, and no C++ exception may enter it.
#ifndef PAIMON_H
#define PAIMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_NULLABLE 2

struct ArrowSchema {
	const char *format;
	const char *name;
	const char *metadata;
	int64_t flags;
	int64_t n_children;
	struct ArrowSchema **children;
	struct ArrowSchema *dictionary;
	void (*release)(struct ArrowSchema *);
	void *private_data;
};

struct ArrowArray {
	int64_t length;
	int64_t null_count;
	int64_t offset;
	int64_t n_buffers;
	int64_t n_children;
	const void **buffers;
	struct ArrowArray **children;
	struct ArrowArray *dictionary;
	void (*release)(struct ArrowArray *);
	void *private_data;
};
#endif

typedef uintptr_t paimon_handle;

typedef struct {
	const char *data;
	size_t size;
} paimon_bytes;

typedef enum {
	PAIMON_OK,
	PAIMON_INVALID,
	PAIMON_UNSUPPORTED,
	PAIMON_IO,
	PAIMON_NOT_FOUND,
	PAIMON_PERMISSION,
	PAIMON_MEMORY,
	PAIMON_INTERRUPTED,
	PAIMON_OTHER,
} paimon_error_kind;

typedef struct {
	paimon_error_kind kind;
	char *message;
} paimon_error;

// What the shell lends to a bind or a run. Any thread may call it, several at once, until the bind returns or the run
// is stopped.
typedef struct {
	void *self;
	// *size is the expected size or -1 on entry, and the real size on return.
	void *(*open)(void *self, paimon_bytes path, int64_t *size, paimon_error *error);
	// Reads exactly size bytes.
	void (*read)(void *file, void *buffer, int64_t size, int64_t offset, paimon_error *error);
	void (*close)(void *file);
	bool (*exists)(void *self, paimon_bytes path, paimon_error *error);
	// Returns, from malloc, the names in a directory, each followed by a NUL and by "/" before that if it is a
	// directory. Unless *complete is set it may stop after about one request. On return that says whether it got all.
	paimon_bytes (*list)(void *self, paimon_bytes path, bool *complete, paimon_error *error);
	// Counts bytes against the memory limit, or gives them back if negative.
	void (*reserve)(void *self, int64_t bytes, paimon_error *error);
	bool (*interrupted)(void *self);
	// Evaluates the run's exact condition: takes over the batch, writes the passing rows and returns their number.
	int64_t (*select)(void *self, struct ArrowArray *batch, int32_t *rows, paimon_error *error);
	// Starts a file for one thread to write, and makes its directory if need be.
	void *(*create)(void *self, paimon_bytes path, paimon_error *error);
	// Appends exactly size bytes.
	void (*write)(void *output, void *buffer, int64_t size, paimon_error *error);
	// Frees an output, even on failure. A complete one is made durable first.
	void (*finish)(void *output, bool complete, paimon_error *error);
	// A missing file is no error.
	void (*remove)(void *self, paimon_bytes path, paimon_error *error);
	// Checks that a local path may be accessed, and returns, from malloc, the operating system's name for it.
	char *(*resolve)(void *self, paimon_bytes path, paimon_error *error);
	// Counts bytes that the database keeps between queries, and takes over the handle. It is released when the memory
	// is needed back: by any thread that asks for memory, and maybe before this returns.
	void (*reserve_cached)(void *self, paimon_handle reservation, int64_t bytes);
	// Releases a reservation's handle, unless that has happened.
	void (*release_cached)(void *self, paimon_handle reservation);
	// Makes interruptions come too late, or no longer so. It returns false, and does nothing, if one has come already.
	bool (*shield)(void *self, bool on);
	// Returns, encoded and from malloc, the settings and the secret for a service. The secret's name may be empty.
	paimon_bytes (*access)(void *self, paimon_bytes url, paimon_bytes secret, paimon_error *error);
	// Has the S3 client, if there is one, use keys within a scope until the transaction ends. They are the names and
	// the values of a secret of type s3, each followed by a NUL.
	bool (*grant)(void *self, paimon_bytes scope, paimon_bytes keys, paimon_error *error);
} paimon_host;

// Bits of a column's ArrowSchema.flags.
#define PAIMON_COLUMN_VIRTUAL (INT64_C(1) << 32)   // left out of SELECT *; such columns come last
#define PAIMON_COLUMN_PREFILTER (INT64_C(1) << 33) // the call's own WHERE on it goes into the exact condition
// Of an attached table: the columns that name a row for DELETE and UPDATE, the first of those, and those that an UPDATE
// must send whether or not it sets them.
#define PAIMON_COLUMN_LOCATES (INT64_C(1) << 34)
#define PAIMON_COLUMN_LOCATES_FIRST (INT64_C(1) << 35)
#define PAIMON_COLUMN_REWRITTEN (INT64_C(1) << 36)
// Of a search: it returns the first k rows in this order of the column.
#define PAIMON_COLUMN_RANKS_ASCENDING (INT64_C(1) << 37)
#define PAIMON_COLUMN_RANKS_DESCENDING (INT64_C(1) << 38)

// What a table declares of one of its columns.
typedef struct {
	char *comment, *default_value; // from malloc, or NULL
	bool not_null;
	int32_t key_position; // in the primary key, or -1
} paimon_column;

typedef struct {
	paimon_handle call;
	struct ArrowSchema columns;
	int64_t estimated_rows; // or -1
	char *description;      // from malloc: lines of "label: text" for EXPLAIN
	// These two are from malloc, and set only where an attached table's own columns are read.
	char *comment;
	paimon_column *declared; // one for each column that is not virtual
	// From malloc, and set only for a view, whose call cannot be started.
	char *view_query;
	bool view_is_duckdb; // or else in another engine's SQL
	bool view_is_own;    // the core wrote it, for a format table
} paimon_binding;

// The statement on whose behalf the core is called.
typedef struct {
	paimon_handle connection;
	paimon_host *host;
	paimon_bytes settings; // encoded
} paimon_statement;

// A table in an attached catalog. The name may end in $branch_BRANCH and $SYSTEM_TABLE.
typedef struct {
	paimon_handle catalog;
	paimon_bytes database, name;
	bool listed; // only its columns are wanted, so the call may be one that cannot be started
} paimon_table;

// Names, each followed by a NUL. The core returns them from malloc.
typedef paimon_bytes paimon_names;

typedef enum { PAIMON_BATCH, PAIMON_WAIT, PAIMON_END } paimon_step;

// Requests and rows are in the encoding of wire.go.
typedef struct {
	// Comes before the first call for each statement, since the host may have changed its signal handlers.
	void (*check_signals)(void);
	paimon_handle (*open_database)(void);
	paimon_handle (*connect)(paimon_handle database);
	// Returns a catalog, which the connections of a database may share.
	paimon_handle (*attach)(paimon_statement *statement, paimon_bytes request, paimon_error *error);
	// Lists what may be the tables of a database, or the databases if that is empty. Unless complete is set it asks
	// nothing remote, and may leave names out. Views count as tables.
	paimon_names (*list)(paimon_statement *statement, paimon_handle catalog, paimon_bytes database, bool complete,
	                     bool only_views, paimon_error *error);
	// Returns a database's name as the catalog spells it, if there is such a database.
	paimon_names (*find_database)(paimon_statement *statement, paimon_handle catalog, paimon_bytes name,
	                              paimon_error *error);
	// Pins those of the names that are tables', and returns the database and the name of each as the catalog spells
	// them.
	paimon_names (*find_tables)(paimon_statement *statement, paimon_handle catalog, paimon_bytes database,
	                            paimon_names names, bool listed, paimon_error *error);
	// A table, unless NULL, takes the place of the arguments that name one. Without a function's name it is just read.
	void (*bind)(paimon_statement *statement, paimon_table *table, paimon_bytes request, paimon_binding *out,
	             paimon_error *error);
	// Starts a run of a call. *units is how many parts threads can share, or -1 if planning goes on in the background.
	paimon_handle (*start)(paimon_handle call, paimon_host *host, paimon_bytes request, int64_t *units,
	                       paimon_error *error);
	// A cursor serves one thread at a time. With a row it gives a lateral call's answer for it; without, it takes
	// units.
	paimon_handle (*open_cursor)(paimon_handle run, paimon_bytes row, paimon_error *error);
	// A batch is a struct array, any column of which may be a dictionary with int32 indices. It may outlive every
	// handle.
	paimon_step (*next)(paimon_handle cursor, struct ArrowArray *batch, int64_t *unit, paimon_error *error);
	double (*progress)(paimon_handle run);
	// Returns, from malloc, lines of "label: text" for EXPLAIN ANALYZE.
	char *(*report)(paimon_handle run);
	// Adds a DDL statement to the connection's transaction.
	void (*define)(paimon_statement *statement, paimon_handle catalog, paimon_bytes request, paimon_error *error);
	// Starts a statement that writes rows, and keeps its host until it is stopped. table is NULL for COPY. It returns
	// the table's columns too.
	paimon_handle (*start_write)(paimon_statement *statement, paimon_table *table, paimon_bytes request,
	                             struct ArrowSchema *columns, paimon_error *error);
	// A sink serves one thread at a time, and one of the request's actions.
	paimon_handle (*open_sink)(paimon_handle write, int64_t action, paimon_error *error);
	// Borrows a struct array in the format of DuckDB 1.0, or flushes the sink if that is NULL. Of the rows for one key,
	// that of the highest order wins.
	void (*sink)(paimon_handle sink, struct ArrowArray *batch, uint64_t order, paimon_error *error);
	// Returns the rows changed, or -1 after a moment if it has more to do. *percent is how far it has got.
	int64_t (*finish_write)(paimon_handle write, double *percent, paimon_error *error);
	// Commits or rolls back what the connection's transaction has changed.
	void (*end_transaction)(paimon_statement *statement, bool commit, paimon_error *error);
	// Ends a run or a write, once no thread is in it. The host is not called afterwards. It may be repeated.
	void (*stop)(paimon_handle run);
	void (*release)(paimon_handle handle);
} paimon_core;

// The one symbol that the shell looks up: const paimon_core *paimon_core_functions(void).
#define PAIMON_CORE_SYMBOL "paimon_core_functions"

#endif
