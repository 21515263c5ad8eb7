CFLAGS = -O0

app: main.o libwork.a
	$(CC) main.o libwork.a -o $@

libwork.a: work.o
	$(AR) rcs $@ $^
