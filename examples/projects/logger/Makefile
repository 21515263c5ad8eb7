# A data logger for a Cortex-M4, or with ARCH=riscv for RV32. It needs no C library.
ARCH ?= arm
CC_arm = arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb
CC_riscv = riscv64-unknown-elf-gcc -march=rv32imac_zicsr -mabi=ilp32
CFLAGS = -Os -g -Wall -ffreestanding -ffunction-sections -fdata-sections
OBJECTS = $(patsubst %,build/$(ARCH)/%.o,start-$(ARCH) memory records filter console main)

build/$(ARCH)/logger.elf: $(OBJECTS) $(ARCH).ld sections.ld
	$(CC_$(ARCH)) -nostdlib -T $(ARCH).ld -Wl,--gc-sections $(OBJECTS) -o $@

build/$(ARCH)/%.o: %.c logger.h
	@mkdir -p $(@D)
	$(CC_$(ARCH)) $(CFLAGS) -c $< -o $@

clean:
	rm -rf build
