// Stands for the system's libstdc++ while a portable build is linked, and is not shipped. It names the little that the
// extension takes from there rather than from its own copy: each thread's record of its exceptions.
//
// With two records, an exception that DuckDB throws and we catch would count as uncaught in DuckDB's for good, and
// DuckDB's destructors skip work, such as the checkpoint of a closing database, while one is.
extern "C" void *__cxa_get_globals() {
	return nullptr;
}

extern "C" void *__cxa_get_globals_fast() {
	return nullptr;
}
