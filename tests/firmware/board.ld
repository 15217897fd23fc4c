/* Arm's MPS2 board with the AN386 image, a Cortex-M4F, as QEMU models it. */
MEMORY { memory (rwx) : ORIGIN = 0, LENGTH = 4M }
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) KEEP(*(.init)) KEEP(*(.fini)) *(.rodata*) } > memory
    .ARM.exidx : { *(.ARM.exidx*) } > memory
    .data : { *(.data*) } > memory
    .bss : { __bss_start__ = .; *(.bss*) *(COMMON) __bss_end__ = .; } > memory
    end = .;
    __end__ = .;
    stack_top = ORIGIN(memory) + LENGTH(memory);
}
