/* For start.c, whose object has a name that ends in start-up.o. The link defines __code and __ram,
 * each of which has 4 MB. */
ENTRY(phasewright_reset)
SECTIONS {
  . = __code;
  .phasewright.code : { KEEP(*start-up.o(.text.reset)) *start-up.o(.text* .rodata* .srodata*) }
  .text : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
  .ARM.extab : { *(.ARM.extab*) }
  .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; }
  .constructors (READONLY) : ALIGN(4) {
    __constructors = .;
    KEEP(*(.preinit_array)) KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))
    __constructors_end = .;
    PROVIDE(__fini_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*))) KEEP(*(.fini_array))
    PROVIDE(__fini_array_end = .);
  }

  . = __ram;
  .phasewright.data : { *start-up.o(.data* .sdata*) }
  .phasewright.bss : { *start-up.o(.bss* .sbss*) }
  .tdata : ALIGN(8) { __tls_start = .; *(.tdata .tdata.*) }
  .tbss : { *(.tbss .tbss.*) }
  . = ADDR(.tbss) + SIZEOF(.tbss); /* a linker gives it no room of its own */
  .data : { *(.data .data.*) __global_pointer$ = . + 0x800; *(.sdata .sdata.*) }
  .bss : { *(.sbss .sbss.* .bss .bss.* COMMON) }
  .phasewright.heap (NOLOAD) : ALIGN(8) { __heap_start = .; PROVIDE(end = .); }
  __stack = __ram + 4M;
  __heap_end = __stack - 512K;
  ASSERT(ADDR(.constructors) + SIZEOF(.constructors) <= __code + 4M, "the emulator has 4 MB of flash")
  ASSERT(__heap_start <= __heap_end, "the emulator has 3.5 MB of RAM beside the stack")
}
