@HEADING@
# Include it at the end of a Makefile that compiles with $(CC) or $(CXX), or run
# make -f Makefile -f THIS-FILE. It needs GNU Make 4, and reaches sub-makes too.
phasewright_file := $(lastword $(MAKEFILE_LIST))
ifneq ($(filter-out @HASH@,$(phasewright_included)),)
$(error $(phasewright_file): a Makefile can have only one tuned program)
endif
phasewright_included := @HASH@

define phasewright_launcher
@SCRIPT@endef

define phasewright_wrapping
phasewright_before_flags = $(subst |, ,$(firstword $(subst |-, ,$(subst $() ,|,$(strip $1)))))
phasewright_split = '$2' $(wordlist $(words x $2),9999,$1)
phasewright_wrapped = $(if $(findstring .phasewright/cc,$1),$1,sh '$(subst ','\'',$(value PHASEWRIGHT_STATE))/cc' $(call phasewright_split,$1,$(call phasewright_before_flags,$1)))
override CC := $(call phasewright_wrapped,$(CC))
override CXX := $(call phasewright_wrapped,$(CXX))
endef

# A sub-make reads this before its own Makefile. It tries to make a missing include only once it
# has read them all, and so knows its compilers.
define phasewright_for_sub_makes
MAKEFILE_LIST :=
.EXTRA_PREREQS += $(PHASEWRIGHT_PLAIN)/cc
$(PHASEWRIGHT_PLAIN)/cc $(PHASEWRIGHT_PLAIN)/sub.mk $(PHASEWRIGHT_PLAIN)/wrap.mk: ;
-include phasewright-compilers
phasewright-compilers: ; $(eval include $(PHASEWRIGHT_PLAIN)/wrap.mk)
endef

# It takes a compiler's name on PATH, for the rules that do not use today's $(CC).
define phasewright_stand_in
#!/bin/sh
exec sh "$(dirname "$(dirname "$0")")/cc" "${0##*/}" "$@"
endef

ifneq ($(PHASEWRIGHT_LAUNCHER),@HASH@)
export PHASEWRIGHT_LAUNCHER := @HASH@
export PHASEWRIGHT_STATE := $(CURDIR)/.phasewright
# The same folder, without the spaces and signs that Make cannot have in a file's name.
export PHASEWRIGHT_PLAIN := $(shell pwd -P | grep -x '[A-Za-z0-9_./+-]*' || echo /proc/$$PPID/cwd)/.phasewright
export MAKEFILES := $(MAKEFILES) $(PHASEWRIGHT_PLAIN)/sub.mk
$(shell mkdir -p .phasewright/bin)
$(file >.phasewright/stand-in,$(value phasewright_stand_in))
$(shell chmod +x .phasewright/stand-in; for name in cc gcc clang c++ g++ clang++ @COMPILERS@ $(filter-out distcc icecc,$(notdir $(filter %cc %++ gcc-% g++-% clang-% clang++-%,$(CC) $(CXX)))); do ! command -v $$name >/dev/null || ln -sf ../stand-in .phasewright/bin/$$name; done)
export PATH := $(PHASEWRIGHT_STATE)/bin:$(PATH)
$(file >.phasewright/home,$(abspath $(dir $(phasewright_file))))
$(file >.phasewright/wrap.mk,$(value phasewright_wrapping))
$(file >.phasewright/sub.mk,$(value phasewright_for_sub_makes))
# It is replaced only when it changes, since everything is then built again.
$(file >.phasewright/new,$(value phasewright_launcher))
$(shell cd .phasewright && { cmp -s new cc && rm new || mv new cc; })
.EXTRA_PREREQS += .phasewright/cc
endif
.EXTRA_PREREQS += $(phasewright_file)
$(eval $(value phasewright_wrapping))
