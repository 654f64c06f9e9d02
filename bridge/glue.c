#include "glue.h"

#include "_cgo_export.h"
#include "signals.h"

#include <pthread.h>

static bool forked;

static void note_fork(void) {
	forked = true;
}

const paimon_core *paimon_core_functions(void) {
	static const paimon_core functions = {
	    .check_signals = check_signal_handlers,
	    .open_database = paimonOpenDatabase,
	    .connect = paimonConnect,
	    .attach = paimonAttach,
	    .list = paimonList,
	    .find_database = paimonFindDatabase,
	    .find_tables = paimonFindTables,
	    .bind = paimonBind,
	    .start = paimonStart,
	    .open_cursor = paimonOpenCursor,
	    .next = paimonNext,
	    .progress = paimonProgress,
	    .report = paimonReport,
	    .define = paimonDefine,
	    .start_write = paimonStartWrite,
	    .open_sink = paimonOpenSink,
	    .sink = paimonSink,
	    .finish_write = paimonFinishWrite,
	    .end_transaction = paimonEndTransaction,
	    .stop = paimonStop,
	    .release = paimonRelease,
	};
	pthread_atfork(NULL, NULL, note_fork);
	return &functions;
}

void release_root_array(struct ArrowArray *array) {
	if (!forked) { // a child has inherited batches, but none of Go's threads
		paimonRelease((paimon_handle)array->private_data);
	}
	array->release = NULL;
}

void release_child_array(struct ArrowArray *array) {
	array->release = NULL;
}

void release_schema(struct ArrowSchema *schema) {
	for (int64_t i = 0; i < schema->n_children; i++) {
		release_schema(schema->children[i]);
		free(schema->children[i]);
	}
	free(schema->children);
	free((void *)schema->format);
	free((void *)schema->name);
	free((void *)schema->metadata);
	schema->release = NULL;
}
