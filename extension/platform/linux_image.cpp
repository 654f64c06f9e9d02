// The Go core, a shared library of its own, as data. Linked in directly, its thread-local word would need room in
// glibc's small static reserve together with all of DuckDB's, and the extension would not load.
asm(".section .rodata.paimon_core, \"a\"\n"
    ".global paimon_core_start, paimon_core_end\n"
    ".hidden paimon_core_start, paimon_core_end\n"
    "paimon_core_start:\n"
    ".incbin \"" CORE_PATH "\"\n"
    "paimon_core_end:\n"
    ".previous\n");
