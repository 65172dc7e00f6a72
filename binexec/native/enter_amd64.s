#include "textflag.h"

// The frame has the assembler save BP. The caller's wrapper restores R14 and X15.
TEXT ·enter(SB), NOSPLIT, $16-36
	MOVQ gate+0(FP), AX
	MOVQ code+8(FP), CX
	MOVQ context+16(FP), R15
	MOVQ tlb+24(FP), R14
	CALL AX
	MOVL AX, ret+32(FP)
	RET
