#include "fsspec.hpp"

#include "duckdb/common/exception.hpp"

#include <atomic>
#include <future>
#include <thread>
#include <unistd.h>

// Of Python's stable ABI. They are null in any other host.
extern "C" {
struct PyMethodDef {
	const char *name;
	void *(*function)(void *, void *);
	int flags;
	const char *doc;
};
[[gnu::weak, gnu::visibility("default")]] int Py_IsInitialized();
[[gnu::weak, gnu::visibility("default")]] int PyGILState_Ensure();
[[gnu::weak, gnu::visibility("default")]] void PyGILState_Release(int);
[[gnu::weak, gnu::visibility("default")]] void *PyEval_SaveThread();
[[gnu::weak, gnu::visibility("default")]] void PyEval_RestoreThread(void *);
[[gnu::weak, gnu::visibility("default")]] void *Py_BuildValue(const char *, ...);
[[gnu::weak, gnu::visibility("default")]] void *Py_CompileString(const char *, const char *, int);
[[gnu::weak, gnu::visibility("default")]] void *PyEval_EvalCode(void *, void *, void *);
[[gnu::weak, gnu::visibility("default")]] void *PyEval_GetBuiltins();
[[gnu::weak, gnu::visibility("default")]] void *PyCFunction_NewEx(PyMethodDef *, void *, void *);
[[gnu::weak, gnu::visibility("default")]] void *PyDict_GetItemString(void *, const char *);
[[gnu::weak, gnu::visibility("default")]] void *PyObject_CallFunction(void *, const char *, ...);
[[gnu::weak, gnu::visibility("default")]] void Py_DecRef(void *);
[[gnu::weak, gnu::visibility("default")]] void PyErr_Clear();
}

namespace duckdb::paimon {
namespace {

constexpr auto SCRIPT = R"(
import atexit, gc, sys, weakref

atexit.register(shut)
known = 0, []

def file_systems(fsspec):
    """Only a look through the heap finds them all. Each has a DirCache, so that class's count shows a new one."""
    global known
    count, references = known
    found = [reference() for reference in references]
    now = sys.getrefcount(fsspec.dircache.DirCache)
    if now != count or any(fs is None for fs in found):
        classes = [fsspec.AbstractFileSystem]
        for base in classes:
            classes += base.__subclasses__()
        found = [o for o in gc.get_referrers(*classes) if issubclass(type(o), classes[0])]
        known = now, [weakref.ref(fs) for fs in found]
    return found

def drop(fs, path):
    for stale in (path, fs._parent(path)):
        fs.dircache.pop(stale, None)
        fs.invalidate_cache(stale)

def forget(url):
    url, fsspec = url.decode(errors="replace"), sys.modules.get("fsspec")
    for fs in file_systems(fsspec) if fsspec else ():
        protocols = [fs.protocol] if isinstance(fs.protocol, str) else fs.protocol
        if url.partition("://")[0] in protocols and getattr(fs, "dircache", None):
            loop = getattr(fs, "_loop", None)
            if loop and loop.is_running():  # its cache has no lock, and the call that follows queues up behind this
                loop.call_soon_threadsafe(drop, fs, fs._strip_protocol(url))
            else:
                drop(fs, fs._strip_protocol(url))
)";

// Python ends any thread that asks for its lock while it exits, so its exit waits for those that have begun to.
std::atomic<bool> is_shut;
std::atomic<int> visitors;
const pid_t process = getpid();

void *Shut(void *, void *) {
	is_shut = true;
	auto state = PyEval_SaveThread();
	while (visitors > 0 && getpid() == process) { // a forked child has none of the threads
		std::this_thread::sleep_for(std::chrono::milliseconds(1));
	}
	PyEval_RestoreThread(state);
	return Py_BuildValue("");
}

// Returns the script's function, which lives as long as the process, or null.
void *RunScript() {
	constexpr int METH_NOARGS = 4, FILE_INPUT = 257;
	static PyMethodDef shut{"shut", Shut, METH_NOARGS, nullptr};
	auto globals = Py_BuildValue("{sOsN}", "__builtins__", PyEval_GetBuiltins(), "shut",
	                             PyCFunction_NewEx(&shut, nullptr, nullptr));
	auto code = globals ? Py_CompileString(SCRIPT, "<paimon>", FILE_INPUT) : nullptr;
	auto result = code ? PyEval_EvalCode(code, globals, globals) : nullptr;
	Py_DecRef(code);
	Py_DecRef(result);
	return result ? PyDict_GetItemString(globals, "forget") : nullptr;
}

bool Forget(const std::string &url) {
	static std::atomic<void *> forget; // a static's own guard could deadlock with Python's lock
	auto done = true;
	visitors++;
	if (!is_shut && Py_IsInitialized()) {
		auto lock = PyGILState_Ensure();
		auto function = forget ? forget.load() : (forget = RunScript());
		auto result = function ? PyObject_CallFunction(function, "y", url.c_str()) : nullptr;
		done = result != nullptr;
		Py_DecRef(result);
		PyErr_Clear();
		PyGILState_Release(lock);
	}
	visitors--;
	return done;
}

} // namespace

void ForgetFsspecListings(const std::string &url) {
	// On Python's main thread the script could meet a Ctrl-C that is meant for the query.
	if (Py_IsInitialized && !std::async(std::launch::async, Forget, url).get()) {
		throw IOException("its fsspec file system failed to drop its cached listings, which may hide newer commits. "
		                  "Create it with use_listings_cache=False");
	}
}

} // namespace duckdb::paimon
