CFLAGS = -O3 -Ilib

app: src/main.o libsum.a
	$(CC) src/main.o -L. -lsum -o $@

libsum.a: lib/sum.o
	$(AR) rcs $@ $^
