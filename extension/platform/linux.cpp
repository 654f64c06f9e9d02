#include "duckdb.hpp"
#include "platform.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" const char paimon_core_start[], paimon_core_end[];

// No static object is destroyed, since queries may still be running when the host exits. DuckDB unloads no extension.
extern "C" int __wrap___cxa_atexit(void (*)(void *), void *, void *) {
	return 0;
}

namespace duckdb::paimon {
namespace {

// Writes the core to an open file and loads it from that file's path. On failure it says why in problem.
void *LoadThrough(int fd, const string &path, string &problem) {
	const char *next = paimon_core_start;
	while (fd >= 0 && next < paimon_core_end) {
		auto written = write(fd, next, NumericCast<size_t>(paimon_core_end - next));
		if (written < 0 && errno != EINTR) {
			break;
		}
		next += MaxValue<ssize_t>(written, 0);
	}
	if (next < paimon_core_end) {
		problem = strerror(errno);
		return nullptr;
	}
	auto library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
	if (!library) {
		problem = dlerror();
	}
	return library;
}

void *LoadLibrary() {
	string problem;
	// The descriptor stays open: dlopen knows libraries by path, and would take another with this number for ours.
	int fd = memfd_create("paimon-core", MFD_CLOEXEC);
	if (auto library = LoadThrough(fd, "/proc/self/fd/" + to_string(fd), problem)) {
		return library;
	}
	close(fd);

	auto directory = getenv("TMPDIR");
	auto path = string(directory && *directory ? directory : "/tmp") + "/paimon-core-XXXXXX";
	fd = mkstemp(path.data());
	auto library = LoadThrough(fd, path, problem);
	if (fd >= 0) {
		unlink(path.c_str());
		close(fd);
	}
	if (!library) {
		throw IOException("Cannot start the Paimon extension's core from memory or from %s: %s", path, problem);
	}
	return library;
}

} // namespace

void *LoadCore(const char *symbol) {
	return dlsym(LoadLibrary(), symbol);
}

bool IsMainThread() {
	return syscall(SYS_gettid) == getpid(); // glibc has gettid only from 2.30
}

} // namespace duckdb::paimon
