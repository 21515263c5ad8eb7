lib_LTLIBRARIES = libsum.la
libsum_la_SOURCES = lib/sum.c
bin_PROGRAMS = app
app_SOURCES = src/main.c
app_CPPFLAGS = -I$(srcdir)/lib
app_LDADD = libsum.la
