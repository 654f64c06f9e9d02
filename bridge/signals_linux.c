// Gives the host its signals back.
//
// As it is loaded, Go's runtime takes over five signals. It keeps SIGURG from the host, which may be a Go program that
// preempts by it, and turns the host's crashes into its own. The core needs only the SIGSEGV of its own code, for a nil
// dereference to become an error: it writes to no pipe, maps no file, checks its divisors, and is linked without
// preemption by signal.
#define _GNU_SOURCE
#include "signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
#define PROGRAM_COUNTER gregs[REG_RIP]
#elif defined(__aarch64__)
#define PROGRAM_COUNTER pc
#endif

// The linker's bounds of this library's code.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static const int taken[] = {SIGSEGV, SIGBUS, SIGFPE, SIGPIPE, SIGURG};
enum { TAKEN = sizeof taken / sizeof *taken };
static struct sigaction before_go[TAKEN], go_action;

// A relay stands in front of one of the host's SIGSEGV handlers. Each needs its own, since a newer handler may pass a
// signal on to the relay that it replaced.
enum { RELAYS = 8 };
static struct sigaction relayed[RELAYS];
static int relays_used;

static void relay(const struct sigaction *host, int number, siginfo_t *info, void *context) {
	uintptr_t at = (uintptr_t)((ucontext_t *)context)->uc_mcontext.PROGRAM_COUNTER;
	bool is_fault = info->si_code > 0;
	if (is_fault && at >= (uintptr_t)__ehdr_start && at < (uintptr_t)__etext) {
		go_action.sa_sigaction(number, info, context);
	} else if (host->sa_handler == SIG_DFL || (host->sa_handler == SIG_IGN && is_fault)) {
		signal(number, SIG_DFL);
		if (!is_fault) { // a fault recurs by itself
			(void)raise(number);
		}
	} else if (host->sa_handler != SIG_IGN) {
		if (host->sa_flags & SA_RESETHAND) {
			signal(number, SIG_DFL);
		}
		if (host->sa_flags & SA_SIGINFO) {
			host->sa_sigaction(number, info, context);
		} else {
			host->sa_handler(number);
		}
	}
}

#define RELAY(i)                                                                                                       \
	static void relay_##i(int number, siginfo_t *info, void *context) {                                                \
		relay(&relayed[i], number, info, context);                                                                     \
	}
// clang-format off
RELAY(0) RELAY(1) RELAY(2) RELAY(3) RELAY(4) RELAY(5) RELAY(6) RELAY(7)
static void (*const relays[RELAYS])(int, siginfo_t *, void *) = {
	relay_0, relay_1, relay_2, relay_3, relay_4, relay_5, relay_6, relay_7,
};
// clang-format on

static void stand_in_front_of(struct sigaction action) {
	int i = 0;
	for (; i < relays_used && relayed[i].sa_handler != action.sa_handler; i++) {
		if (relays[i] == action.sa_sigaction) {
			return;
		}
	}
	if (i == RELAYS) {
		return;
	}
	if (i == relays_used) {
		relayed[relays_used++] = action;
	}
	action.sa_sigaction = relays[i];
	action.sa_flags = (int)((unsigned)action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO | SA_ONSTACK;
	sigaction(SIGSEGV, &action, NULL);
}

void check_signal_handlers(void) {
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;
		if (sigaction(number, NULL, &action) != 0) {
			continue;
		}
		if (number == SIGSEGV) {
			stand_in_front_of(action);
		} else if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN && !(action.sa_flags & SA_ONSTACK)) {
			// A goroutine's stack is too small for a handler. Go does the same, but only as it is loaded.
			action.sa_flags |= SA_ONSTACK;
			sigaction(number, &action, NULL);
		}
	}
	pthread_mutex_unlock(&lock);
}

// The runtime's constructor runs between these two, which the loader's lock keeps apart from another copy's: it has no
// priority, and comes first among those that have none.
__attribute__((constructor(101))) static void remember_handlers(void) {
	for (int i = 0; i < TAKEN; i++) {
		sigaction(taken[i], NULL, &before_go[i]);
	}
}

__attribute__((constructor)) static void restore_handlers(void) {
	sigaction(SIGSEGV, NULL, &go_action);
	for (int i = 0; i < TAKEN; i++) {
		sigaction(taken[i], &before_go[i], NULL);
	}
	check_signal_handlers();
}
