// True distances. Two registers are the eight lanes of portable.go, and no product is fused with its addition.
//
//	R0 query    R1 dimension   R2 the next row    R3 out    R4 rows left    R5 norms
//	R6 groups of eight components    R7 components after those, which the query has in V6 and V7
//	V0, V1 eight of the query    V2, V3 eight of a row    V16 on: the sums of four rows    V24 on: their norms

#include "textflag.h"
#include "neon_arm64.h"

// The steps add the row's eight components, against the query's in q, to the lanes in sum.
#define SQUARED(q, sum) \
	SUB4(2, q, 2); SUB4(3, q+1, 3); \
	MUL4(2, 2, 2); MUL4(3, 3, 3); \
	ADD4(2, sum, sum); ADD4(3, sum+1, sum+1)

#define DOT(q, sum) \
	MUL4(2, q, 4); MUL4(3, q+1, 5); \
	ADD4(4, sum, sum); ADD4(5, sum+1, sum+1)

#define DOTNORM(q, sum) DOT(q, sum); DOT(2, sum+8)

#define LOAD(from) VLD1.P 32(from), [V2.S4, V3.S4]

// Loads the last R7 components, 1 to 7, and zeros for the rest, which change no sum. It reads nothing beyond them.
#define LOADLAST(from, done) \
	ZERO(2); ZERO(3); \
	VLD1.P 4(from), V2.S[0]; CMP $1, R7; BEQ done; \
	VLD1.P 4(from), V2.S[1]; CMP $2, R7; BEQ done; \
	VLD1.P 4(from), V2.S[2]; CMP $3, R7; BEQ done; \
	VLD1.P 4(from), V2.S[3]; CMP $4, R7; BEQ done; \
	VLD1.P 4(from), V3.S[0]; CMP $5, R7; BEQ done; \
	VLD1.P 4(from), V3.S[1]; CMP $6, R7; BEQ done; \
	VLD1.P 4(from), V3.S[2]; \
done:

// These add up the lanes of four rows, or of one, and store the results.
#define STORE4(sum, to) \
	PAIRS4(sum+1, sum, 0); PAIRS4(sum+3, sum+2, 1); PAIRS4(sum+5, sum+4, 2); PAIRS4(sum+7, sum+6, 3); \
	PAIRS4(1, 0, 0); PAIRS4(3, 2, 2); PAIRS4(2, 0, 0); \
	VST1.P [V0.S4], 16(to)

#define STORE1(sum, to) \
	PAIRS4(sum+1, sum, 0); PAIRS4(0, 0, 0); PAIRS4(0, 0, 0); \
	FMOVS.P F0, 4(to)

#define SUMS(STORE) STORE(16, R3)
#define SUMSANDNORMS(STORE) STORE(16, R3); STORE(24, R5)

// Four rows at a time, since each addition waits for the one before it in its lane, and then the rest one by one.
#define ROWS(STEP, FINISH) \
	LSR $3, R1, R6; \
	AND $7, R1, R7; \
	CBZ R7, four; \
	ADD R6<<5, R0, R8; \
	LOADLAST(R8, query); COPY(2, 6); COPY(3, 7); \
four: \
	CMP $4, R4; BLT one; \
	ZERO16(16); ZERO16(20); ZERO16(24); ZERO16(28); \
	MOVD R2, R10; ADD R1<<2, R10, R11; ADD R1<<2, R11, R12; ADD R1<<2, R12, R2; \
	MOVD R0, R8; MOVD R6, R9; \
	CBZ R9, fourLast; \
fourGroups: \
	VLD1.P 32(R8), [V0.S4, V1.S4]; \
	LOAD(R10); STEP(0, 16); \
	LOAD(R11); STEP(0, 18); \
	LOAD(R12); STEP(0, 20); \
	LOAD(R2); STEP(0, 22); \
	SUB $1, R9; CBNZ R9, fourGroups; \
fourLast: \
	CBZ R7, fourDone; \
	LOADLAST(R10, first); STEP(6, 16); \
	LOADLAST(R11, second); STEP(6, 18); \
	LOADLAST(R12, third); STEP(6, 20); \
	LOADLAST(R2, fourth); STEP(6, 22); \
fourDone: \
	FINISH(STORE4); \
	SUB $4, R4; B four; \
one: \
	CBZ R4, end; \
	ZERO(16); ZERO(17); ZERO(24); ZERO(25); \
	MOVD R0, R8; MOVD R6, R9; \
	CBZ R9, oneLast; \
oneGroups: \
	VLD1.P 32(R8), [V0.S4, V1.S4]; \
	LOAD(R2); STEP(0, 16); \
	SUB $1, R9; CBNZ R9, oneGroups; \
oneLast: \
	CBZ R7, oneDone; \
	LOADLAST(R2, only); STEP(6, 16); \
oneDone: \
	FINISH(STORE1); \
	SUB $1, R4; B one; \
end:

// func squaredRowsNEON(query, rows, out []float32)
TEXT ·squaredRowsNEON(SB), NOSPLIT, $0-72
	MOVD query_base+0(FP), R0
	MOVD query_len+8(FP), R1
	MOVD rows_base+24(FP), R2
	MOVD out_base+48(FP), R3
	MOVD out_len+56(FP), R4
	ROWS(SQUARED, SUMS)
	RET

// func dotRowsNEON(query, rows, out []float32)
TEXT ·dotRowsNEON(SB), NOSPLIT, $0-72
	MOVD query_base+0(FP), R0
	MOVD query_len+8(FP), R1
	MOVD rows_base+24(FP), R2
	MOVD out_base+48(FP), R3
	MOVD out_len+56(FP), R4
	ROWS(DOT, SUMS)
	RET

// func dotNormRowsNEON(query, rows, out, norms []float32)
TEXT ·dotNormRowsNEON(SB), NOSPLIT, $0-96
	MOVD query_base+0(FP), R0
	MOVD query_len+8(FP), R1
	MOVD rows_base+24(FP), R2
	MOVD out_base+48(FP), R3
	MOVD out_len+56(FP), R4
	MOVD norms_base+72(FP), R5
	ROWS(DOTNORM, SUMSANDNORMS)
	RET

// func prefetch(values []float32)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVD values_base+0(FP), R0
	MOVD values_len+8(FP), R1
	ADD  R1<<2, R0, R1

line:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLO  line
	RET
