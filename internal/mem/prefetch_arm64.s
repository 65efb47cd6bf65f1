#include "textflag.h"

TEXT ·Prefetch(SB), NOSPLIT, $0-8
	MOVD at+0(FP), R0
	PRFM (R0), PLDL1KEEP
	RET

TEXT ·PrefetchAll(SB), NOSPLIT, $0-24
	MOVD all_base+0(FP), R1
	MOVD all_len+8(FP), R2
	CBZ  R2, done

next:
	MOVD.P 8(R1), R0
	PRFM   (R0), PLDL1KEEP
	SUB    $1, R2
	CBNZ   R2, next

done:
	RET

TEXT ·PrefetchRows(SB), NOSPLIT, $0-56
	MOVD pages_base+0(FP), R1
	MOVD pages_len+8(FP), R2
	MOVD width+24(FP), R3
	MOVD rows_base+32(FP), R4
	MOVD rows_len+40(FP), R5

next:
	CBZ     R5, done
	SUB     $1, R5
	MOVWU.P 4(R4), R0
	LSR     $10, R0, R6
	CMP     R2, R6
	BHS     next
	ADD     R6<<1, R6
	MOVD    (R1)(R6<<3), R6
	AND     $1023, R0
	ADD     $1, R0
	MUL     R3, R0
	ADD     R0<<3, R6
	SUB     $8, R6
	PRFM    (R6), PLDL1KEEP
	B       next

done:
	RET
