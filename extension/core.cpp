#include "core.hpp"

#include "duckdb/common/error_data.hpp"
#include "platform/platform.hpp"

#include <pthread.h>
#include <utility>

namespace duckdb::paimon {
namespace {

std::atomic<const paimon_core *> running_core{nullptr};
std::atomic<bool> forked{false};

// Python raises Ctrl-C inside a file system's code if its main thread is there. The core may ignore that failure, as it
// does one of reading ahead, so the thread remembers it until its call of the core returns.
thread_local bool met_ctrl_c = false;

const paimon_core *StartCore() {
	// First, since a child that is forked meanwhile would wait for ever for this thread to finish.
	pthread_atfork(nullptr, nullptr, [] { forked = true; });
	auto functions = reinterpret_cast<const paimon_core *(*)()>(LoadCore(PAIMON_CORE_SYMBOL));
	return running_core = functions();
}

} // namespace

const paimon_core &Core() {
	if (forked) {
		throw InvalidInputException("The Paimon extension cannot run in a process that was forked after it was used. "
		                            "Start processes with 'spawn', as in multiprocessing.get_context('spawn').");
	}
	static const paimon_core *core = StartCore();
	return *core;
}

bool CoreIsRunning() {
	return running_core && !forked;
}

void Failure::ThrowIfSet() const {
	if (std::exchange(met_ctrl_c, false)) {
		throw InterruptException();
	}
	// Never an InternalException, which would invalidate the user's database.
	switch (kind) {
	case PAIMON_OK:
		return;
	case PAIMON_INTERRUPTED:
		throw InterruptException();
	case PAIMON_UNSUPPORTED:
		throw NotImplementedException(string(message));
	case PAIMON_IO:
	case PAIMON_NOT_FOUND:
		throw IOException(string(message));
	case PAIMON_PERMISSION:
		throw PermissionException(string(message));
	case PAIMON_MEMORY:
		throw Exception(ExceptionType::OUT_OF_MEMORY, message);
	case PAIMON_INVALID:
		throw InvalidInputException(string(message));
	case PAIMON_OTHER:
		break;
	}
	throw Exception(ExceptionType::EXECUTOR, message);
}

vector<string> SplitNames(paimon_names names) {
	vector<string> list;
	for (idx_t at = 0; at < names.size; at += list.back().size() + 1) {
		list.emplace_back(names.data + at);
	}
	return list;
}

void ReportException(paimon_error &error) noexcept {
	error.kind = PAIMON_IO;
	try {
		throw;
	} catch (const std::exception &exception) {
		ErrorData data(exception);
		error.message = strdup(data.RawMessage().c_str());
		met_ctrl_c |= StringUtil::Contains("\n" + data.RawMessage(), "\nKeyboardInterrupt");
		if (met_ctrl_c || data.Type() == ExceptionType::INTERRUPT) {
			error.kind = PAIMON_INTERRUPTED;
		} else if (data.Type() == ExceptionType::PERMISSION) {
			error.kind = PAIMON_PERMISSION;
		} else if (data.Type() == ExceptionType::OUT_OF_MEMORY) {
			error.kind = PAIMON_MEMORY;
		}
	} catch (...) {
		error.message = strdup("unknown error");
	}
}

InsertionOrderPreservingMap<string> TakeFacts(char *lines) {
	auto owner = Own(lines);
	InsertionOrderPreservingMap<string> facts;
	for (auto &line : StringUtil::Split(string(lines ? lines : ""), '\n')) {
		auto colon = line.find(": ");
		facts[line.substr(0, colon)] = line.substr(colon + 2);
	}
	return facts;
}

} // namespace duckdb::paimon
