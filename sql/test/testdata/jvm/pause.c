// Preloaded into a JVM, this holds up the rename that publishes a snapshot if the table has a file "pause". It renames
// that to "paused", and goes on once it is gone.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int rename(const char *from, const char *to) {
	int (*real)(const char *, const char *) = dlsym(RTLD_NEXT, "rename");
	const char *name = strstr(to, "/snapshot/snapshot-");
	if (name) {
		char pause[PATH_MAX], paused[PATH_MAX];
		snprintf(pause, sizeof pause, "%.*s/pause", (int)(name - to), to);
		snprintf(paused, sizeof paused, "%.*s/paused", (int)(name - to), to);
		for (real(pause, paused); access(paused, F_OK) == 0;) {
			usleep(1000);
		}
	}
	return real(from, to);
}
