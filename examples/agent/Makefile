# Copy this folder, fill in device.c, and add your device's library to LDLIBS.
CFLAGS ?= -O2 -Wall -Wextra

agent: agent.c device.c device.h
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ agent.c device.c $(LDLIBS)
