// Distances to columns and to codes, where each lane is another vector.

#include "textflag.h"
#include "neon_arm64.h"

// The steps add one component, the query's in V0 and sixteen vectors' in V4 to V7, to the four registers from sum.
#define DOT(sum) MULADD16(0, 4, sum)

#define SQUARES(n, sum) MULADD4(n, n, sum); MULADD4(n+1, n+1, sum+1); MULADD4(n+2, n+2, sum+2); MULADD4(n+3, n+3, sum+3)
#define SQUARED(sum) SUB4(0, 4, 4); SUB4(0, 5, 5); SUB4(0, 6, 6); SUB4(0, 7, 7); SQUARES(4, sum)

// Here V0 is the offset and V1 the step.
#define DECODED(sum) COPY(0, 8); COPY(0, 9); COPY(0, 10); COPY(0, 11); MULADD16(1, 4, 8); SQUARES(8, sum)

// R0 query, R1 dimension, R2 columns, R3 out, R4 its length.
#define COLUMNS(STEP) \
	LSL $2, R4, R5; \
sixteen: \
	ZERO16(16); \
	MOVD R0, R6; MOVD R1, R7; MOVD R2, R8; \
component: \
	VLD1R.P 4(R6), [V0.S4]; \
	VLD1.P (R8)(R5), [V4.S4, V5.S4, V6.S4, V7.S4]; \
	STEP(16); \
	SUB $1, R7; CBNZ R7, component; \
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R3); \
	ADD $64, R2; \
	SUB $16, R4; CBNZ R4, sixteen

// Loads sixteen codes from R2, as floats.
#define CODES \
	VLD1.P 16(R2), [V2.B16]; \
	VUXTL2 V2.B16, V3.H8; VUXTL V2.B8, V2.H8; \
	VUXTL V2.H4, V4.S4; VUXTL2 V2.H8, V5.S4; VUXTL V3.H4, V6.S4; VUXTL2 V3.H8, V7.S4; \
	FLOAT4(4, 4); FLOAT4(5, 5); FLOAT4(6, 6); FLOAT4(7, 7)

#define STOREBLOCK \
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R3); \
	VST1 [V20.S4, V21.S4, V22.S4, V23.S4], (R3)

// func squaredColumnsNEON(query, columns, out []float32)
TEXT ·squaredColumnsNEON(SB), NOSPLIT, $0-72
	MOVD query_base+0(FP), R0
	MOVD query_len+8(FP), R1
	MOVD columns_base+24(FP), R2
	MOVD out_base+48(FP), R3
	MOVD out_len+56(FP), R4
	COLUMNS(SQUARED)
	RET

// func dotColumnsNEON(query, columns, out []float32)
TEXT ·dotColumnsNEON(SB), NOSPLIT, $0-72
	MOVD query_base+0(FP), R0
	MOVD query_len+8(FP), R1
	MOVD columns_base+24(FP), R2
	MOVD out_base+48(FP), R3
	MOVD out_len+56(FP), R4
	COLUMNS(DOT)
	RET

// func dotCodesNEON(weights []float32, codes []byte, out *[BlockRows]float32)
TEXT ·dotCodesNEON(SB), NOSPLIT, $0-56
	MOVD weights_base+0(FP), R0
	MOVD weights_len+8(FP), R1
	MOVD codes_base+24(FP), R2
	MOVD out+48(FP), R3
	ZERO16(16); ZERO16(20)

component:
	VLD1R.P 4(R0), [V0.S4]
	CODES; DOT(16)
	CODES; DOT(20)
	SUB     $1, R1
	CBNZ    R1, component
	STOREBLOCK
	RET

// func squaredCodesNEON(offsets, steps []float32, codes []byte, out *[BlockRows]float32)
TEXT ·squaredCodesNEON(SB), NOSPLIT, $0-80
	MOVD offsets_base+0(FP), R0
	MOVD offsets_len+8(FP), R1
	MOVD steps_base+24(FP), R4
	MOVD codes_base+48(FP), R2
	MOVD out+72(FP), R3
	ZERO16(16); ZERO16(20)

component:
	VLD1R.P 4(R0), [V0.S4]
	VLD1R.P 4(R4), [V1.S4]
	CODES; DECODED(16)
	CODES; DECODED(20)
	SUB     $1, R1
	CBNZ    R1, component
	STOREBLOCK
	RET
