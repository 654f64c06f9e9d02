#include "reservation.hpp"

// ObjectCache::Put copies a member that DuckDB neither sets nor reads.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include "duckdb/storage/buffer_manager.hpp"
#include "duckdb/storage/object_cache.hpp"

namespace duckdb::paimon {
namespace {

// DuckDB evicts from its object cache before it fails an allocation or a lower limit. It holds that cache's lock
// meanwhile, so the core must not call the host when the handle is released.
class Reservation : public ObjectCacheEntry {
public:
	Reservation(BufferPool &pool, Handle handle, idx_t bytes)
	    : reservation(MemoryTag::OBJECT_CACHE, pool, bytes), handle(std::move(handle)) {}

	string GetObjectType() override {
		return "paimon_reservation";
	}
	// The reservation is our own, since the object cache holds only 8 GiB of what it weighs.
	optional_idx GetEstimatedCacheMemory() const override {
		return 0;
	}

private:
	TempBufferPoolReservation reservation;
	Handle handle;
};

string KeyOf(paimon_handle reservation) {
	return "paimon_reservation-" + to_string(reservation);
}

} // namespace

void ReserveCached(ClientContext &context, Handle reservation, idx_t bytes) {
	auto &buffers = BufferManager::GetBufferManager(context);
	auto key = KeyOf(reservation.Get());
	auto entry = make_shared_ptr<Reservation>(buffers.GetBufferPool(), std::move(reservation), bytes);
	ObjectCache::GetObjectCache(context).Put(key, std::move(entry));
	// Only a request makes DuckDB evict down to its limit.
	buffers.ReserveMemory(1);
	buffers.FreeReservedMemory(1);
}

void ReleaseCached(ClientContext &context, paimon_handle reservation) {
	ObjectCache::GetObjectCache(context).Delete(KeyOf(reservation));
}

} // namespace duckdb::paimon
