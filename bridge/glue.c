#include "glue.h"

#include "_cgo_export.h"

const paimon_core *paimon_core_functions(void) {
	static const paimon_core functions = {
	    .open_database = paimonOpenDatabase,
	    .connect = paimonConnect,
	    .bind = paimonBind,
	    .start = paimonStart,
	    .open_cursor = paimonOpenCursor,
	    .next = paimonNext,
	    .progress = paimonProgress,
	    .report = paimonReport,
	    .stop = paimonStop,
	    .release = paimonRelease,
	};
	return &functions;
}

void release_root_array(struct ArrowArray *array) {
	paimonRelease((paimon_handle)array->private_data);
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
