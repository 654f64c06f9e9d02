// The Go core as C++ sees it: its functions, owned handles, and errors as exceptions.
#pragma once

#include "duckdb.hpp"
#include "duckdb/common/arrow/arrow.hpp"
#include "duckdb/common/insertion_order_preserving_map.hpp"

#include "paimon.h"

namespace duckdb::paimon {

// Starts the core at its first use. Throws in a process that was forked from one where it ran.
const paimon_core &Core();
// Whether the core's threads exist in this process.
bool CoreIsRunning();

class Handle {
public:
	explicit Handle(paimon_handle value = 0) : value(value) {}
	Handle(Handle &&other) noexcept : value(other.value) {
		other.value = 0;
	}
	Handle &operator=(Handle &&other) noexcept {
		std::swap(value, other.value);
		return *this;
	}
	~Handle() {
		if (value && CoreIsRunning()) {
			Core().release(value);
		}
	}
	paimon_handle Get() const {
		return value;
	}

private:
	paimon_handle value;
};

// Receives the error of one call into the core.
struct Failure : paimon_error {
	Failure() : paimon_error{PAIMON_OK, nullptr} {}
	Failure(const Failure &) = delete;
	~Failure() {
		free(message);
	}
	void ThrowIfSet() const;
};

// Reports the exception being handled to the core.
void ReportException(paimon_error &error) noexcept;

inline paimon_bytes Lend(const string &bytes) {
	return {bytes.data(), bytes.size()};
}

vector<string> SplitNames(paimon_names names);

// Takes over text from the core's malloc, which may be null.
using OwnedText = std::unique_ptr<const char, void (*)(const char *)>;
inline OwnedText Own(const char *text) {
	return {text, [](const char *owned) { free(const_cast<char *>(owned)); }};
}

// Takes over the core's lines of "label: text".
InsertionOrderPreservingMap<string> TakeFacts(char *lines);

} // namespace duckdb::paimon
