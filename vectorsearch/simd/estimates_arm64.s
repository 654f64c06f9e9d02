// Distances to columns, codes and signs. Except in a row of codes, each lane is another vector.

#include "textflag.h"
#include "neon_arm64.h"

// The steps add one component, the query's in V0 and sixteen vectors' in V4 to V7, to the four registers from sum.
#define DOT(sum) MULADD16(0, 4, sum)

#define PRODUCTS(m, n, sum) MULADD4(m, n, sum); MULADD4(m+1, n+1, sum+1); MULADD4(m+2, n+2, sum+2); MULADD4(m+3, n+3, sum+3)
#define SQUARES(n, sum) PRODUCTS(n, n, sum)
#define SQUARED(sum) SUB4(0, 4, 4); SUB4(0, 5, 5); SUB4(0, 6, 6); SUB4(0, 7, 7); SQUARES(4, sum)

// Here V0 is the offset and V1 the step.
#define DECODE COPY(0, 8); COPY(0, 9); COPY(0, 10); COPY(0, 11); MULADD16(1, 4, 8)
#define DECODEDSQUARES(sum) DECODE; SQUARES(8, sum)
#define DECODEDABS(sum) \
	DECODE; ABS4(8, 8); ABS4(9, 9); ABS4(10, 10); ABS4(11, 11); \
	ADD4(8, sum, sum); ADD4(9, sum+1, sum+1); ADD4(10, sum+2, sum+2); ADD4(11, sum+3, sum+3)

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

// R0 offsets, R1 their number, R4 steps, R2 codes, R3 out.
#define BLOCK(STEP) \
	ZERO16(16); ZERO16(20); \
component: \
	VLD1R.P 4(R0), [V0.S4]; \
	VLD1R.P 4(R4), [V1.S4]; \
	CODES; STEP(16); \
	CODES; STEP(20); \
	SUB $1, R1; CBNZ R1, component; \
	STOREBLOCK

// Adds up all lanes of V16 to V19, into F0.
#define TOTAL ADD4(17, 16, 16); ADD4(19, 18, 18); PAIRS4(18, 16, 0); PAIRS4(0, 0, 0); PAIRS4(0, 0, 0)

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
	BLOCK(DECODEDSQUARES)
	RET

// func absCodesNEON(offsets, steps []float32, codes []byte, out *[BlockRows]float32)
TEXT ·absCodesNEON(SB), NOSPLIT, $0-80
	MOVD offsets_base+0(FP), R0
	MOVD offsets_len+8(FP), R1
	MOVD steps_base+24(FP), R4
	MOVD codes_base+48(FP), R2
	MOVD out+72(FP), R3
	BLOCK(DECODEDABS)
	RET

// func dotCodeRowNEON(weights []float32, codes []byte) float32
TEXT ·dotCodeRowNEON(SB), NOSPLIT, $0-52
	MOVD weights_base+0(FP), R0
	MOVD weights_len+8(FP), R1
	MOVD codes_base+24(FP), R2
	ZERO16(16)
	CBZ  R1, done

sixteen:
	VLD1.P 64(R0), [V8.S4, V9.S4, V10.S4, V11.S4]
	CODES; PRODUCTS(8, 4, 16)
	SUB    $16, R1
	CBNZ   R1, sixteen

done:
	TOTAL
	FMOVS F0, ret+48(FP)
	RET

// func squaredCodeRowNEON(offsets, steps []float32, codes []byte) float32
TEXT ·squaredCodeRowNEON(SB), NOSPLIT, $0-76
	MOVD offsets_base+0(FP), R0
	MOVD offsets_len+8(FP), R1
	MOVD steps_base+24(FP), R4
	MOVD codes_base+48(FP), R2
	ZERO16(16)
	CBZ  R1, done

sixteen:
	VLD1.P 64(R0), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1.P 64(R4), [V12.S4, V13.S4, V14.S4, V15.S4]
	CODES; PRODUCTS(12, 4, 8); SQUARES(8, 16)
	SUB    $16, R1
	CBNZ   R1, sixteen

done:
	TOTAL
	FMOVS F0, ret+72(FP)
	RET

// Adds what the tables in V0 and V1 have for the halves of sixteen bytes to their 16-bit sums. V6 is 15 in each byte.
#define LOOKUP(signs, first, second) \
	VAND V6.B16, signs.B16, V4.B16; VUSHR $4, signs.B16, V5.B16; \
	VTBL V4.B16, [V0.B16], V4.B16; VTBL V5.B16, [V1.B16], V5.B16; \
	VADD V5.B16, V4.B16, V4.B16; \
	VUADDW V4.B8, first.H8, first.H8; VUADDW2 V4.B16, second.H8, second.H8

// Adds eight of those sums to the next of out.
#define ADDOUT(sums) \
	VLD1 (R3), [V0.S4, V1.S4]; \
	VUADDW sums.H4, V0.S4, V0.S4; VUADDW2 sums.H8, V1.S4, V1.S4; \
	VST1.P [V0.S4, V1.S4], 32(R3)

// func sumTablesNEON(tables, signs []byte, out *[BlockRows]uint32)
TEXT ·sumTablesNEON(SB), NOSPLIT, $0-56
	MOVD  tables_base+0(FP), R0
	MOVD  tables_len+8(FP), R1
	MOVD  signs_base+24(FP), R2
	MOVD  out+48(FP), R3
	VMOVI $15, V6.B16
	ZERO16(16)

pair:
	VLD1.P 32(R0), [V0.B16, V1.B16]
	VLD1.P 32(R2), [V2.B16, V3.B16]
	LOOKUP(V2, V16, V17)
	LOOKUP(V3, V18, V19)
	SUB    $32, R1
	CBNZ   R1, pair
	ADDOUT(V16); ADDOUT(V17); ADDOUT(V18); ADDOUT(V19)
	RET
