#ifndef PAIMON_SIGNALS_H
#define PAIMON_SIGNALS_H

// Makes the handlers that the host has installed since the last call safe for Go's code. It takes some microseconds.
__attribute__((visibility("hidden"))) void check_signal_handlers(void);

#endif
