// What Go cannot say itself: calls through function pointers, and C functions to point at.
#ifndef PAIMON_GLUE_H
#define PAIMON_GLUE_H

#include "paimon.h"

#include <stdlib.h>

static inline void *host_open(paimon_host *host, paimon_bytes path, int64_t *size, paimon_error *error) {
	return host->open(host->self, path, size, error);
}

static inline void host_read(paimon_host *host, void *file, void *buffer, int64_t size, int64_t offset,
                             paimon_error *error) {
	host->read(file, buffer, size, offset, error);
}

static inline void host_close(paimon_host *host, void *file) {
	host->close(file);
}

static inline bool host_exists(paimon_host *host, paimon_bytes path, paimon_error *error) {
	return host->exists(host->self, path, error);
}

static inline paimon_bytes host_list(paimon_host *host, paimon_bytes path, bool *complete, paimon_error *error) {
	return host->list(host->self, path, complete, error);
}

static inline void host_reserve(paimon_host *host, int64_t bytes, paimon_error *error) {
	host->reserve(host->self, bytes, error);
}

static inline bool host_interrupted(paimon_host *host) {
	return host->interrupted(host->self);
}

static inline int64_t host_select(paimon_host *host, struct ArrowArray *batch, int32_t *rows, paimon_error *error) {
	return host->select(host->self, batch, rows, error);
}

static inline void *host_create(paimon_host *host, paimon_bytes path, paimon_error *error) {
	return host->create(host->self, path, error);
}

static inline void host_write(paimon_host *host, void *output, void *buffer, int64_t size, paimon_error *error) {
	host->write(output, buffer, size, error);
}

static inline void host_finish(paimon_host *host, void *output, bool complete, paimon_error *error) {
	host->finish(output, complete, error);
}

static inline void host_remove(paimon_host *host, paimon_bytes path, paimon_error *error) {
	host->remove(host->self, path, error);
}

static inline char *host_resolve(paimon_host *host, paimon_bytes path, paimon_error *error) {
	return host->resolve(host->self, path, error);
}

static inline void host_reserve_cached(paimon_host *host, paimon_handle reservation, int64_t bytes) {
	host->reserve_cached(host->self, reservation, bytes);
}

static inline void host_release_cached(paimon_host *host, paimon_handle reservation) {
	host->release_cached(host->self, reservation);
}

static inline bool host_shield(paimon_host *host, bool on) {
	return host->shield(host->self, on);
}

static inline paimon_bytes host_access(paimon_host *host, paimon_bytes url, paimon_bytes secret, paimon_error *error) {
	return host->access(host->self, url, secret, error);
}

static inline bool host_grant(paimon_host *host, paimon_bytes scope, paimon_bytes keys, paimon_error *error) {
	return host->grant(host->self, scope, keys, error);
}

// An exported tree is one block of memory, freed with its root. private_data of a root array is a handle.
void release_root_array(struct ArrowArray *array);
void release_child_array(struct ArrowArray *array);
void release_schema(struct ArrowSchema *schema);

static inline void set_array_owner(struct ArrowArray *array, paimon_handle owner) {
	array->private_data = (void *)owner;
}

#endif
