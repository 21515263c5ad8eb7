CFLAGS = -O2 -Wall -DNDEBUG
OBJECTS = src/main.o src/words.o src/distance.o src/soundex.o

search: $(OBJECTS)
	$(CC) $(CFLAGS) $(OBJECTS) -o $@

$(OBJECTS): src/search.h
src/soundex.o: CFLAGS += -std=gnu89 -w

clean:
	rm -f search $(OBJECTS)

-include tuned.mk
