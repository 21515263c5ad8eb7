ENTRY(reset)
SECTIONS {
  .boot : { KEEP(*(.boot)) } > FLASH
  .text : { *(.text .text.*) *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(4); } > FLASH
  .data : {
    data_start = .;
    *(.in_ram) *(.data .data.* .sdata .sdata.*)
    . = ALIGN(4);
    data_end = .;
  } > RAM AT > FLASH
  data_in_flash = LOADADDR(.data);
  .bss : { bss_start = .; *(.sbss .sbss.* .bss .bss.*) . = ALIGN(4); bss_end = .; } > RAM
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
