#include "textflag.h"

TEXT ·Prefetch(SB), NOSPLIT, $0-8
	MOVQ       at+0(FP), AX
	PREFETCHT0 (AX)
	RET

TEXT ·PrefetchAll(SB), NOSPLIT, $0-24
	MOVQ all_base+0(FP), SI
	MOVQ all_len+8(FP), CX
	LEAQ (SI)(CX*8), CX
	JMP  test

next:
	MOVQ       (SI), AX
	PREFETCHT0 (AX)
	ADDQ       $8, SI

test:
	CMPQ SI, CX
	JNE  next
	RET

TEXT ·PrefetchRows(SB), NOSPLIT, $0-56
	MOVQ pages_base+0(FP), DI
	MOVQ pages_len+8(FP), R8
	MOVQ width+24(FP), R9
	MOVQ rows_base+32(FP), SI
	MOVQ rows_len+40(FP), CX
	LEAQ (SI)(CX*4), CX
	JMP  test

next:
	MOVL       (SI), AX
	ADDQ       $4, SI
	MOVL       AX, BX
	SHRL       $10, BX
	CMPQ       BX, R8
	JAE        test
	LEAQ       (BX)(BX*2), BX
	MOVQ       (DI)(BX*8), BX
	ANDL       $1023, AX
	INCL       AX
	IMULQ      R9, AX
	PREFETCHT0 -8(BX)(AX*8)

test:
	CMPQ SI, CX
	JNE  next
	RET
