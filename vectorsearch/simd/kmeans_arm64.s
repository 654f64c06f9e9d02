// The inner loops of k-means.

#include "textflag.h"
#include "neon_arm64.h"

#define LOAD16(from) VLD1.P 64(from), [V0.S4, V1.S4, V2.S4, V3.S4]

// Adds a row's next component, times the panel's in V0 to V3, to the four registers from sum.
#define SCORE(row, sum) VLD1R.P 4(row), [V4.S4]; MULADD16(4, 0, sum)

// func scoreTileNEON(values []float32, starts [TileRows]int, dimension int, panels, out []float32, stride int)
// The 6 by 16 scores of a panel stay in V8 to V31.
TEXT ·scoreTileNEON(SB), NOSPLIT, $0-136
	MOVD values_base+0(FP), R0
	MOVD dimension+72(FP), R1
	MOVD panels_base+80(FP), R2
	MOVD panels_len+88(FP), R3
	MOVD out_base+104(FP), R4
	MOVD stride+128(FP), R5
	ADD  R3<<2, R2, R3
	LSL  $2, R5

panel:
	MOVD starts_0+24(FP), R10; ADD R10<<2, R0, R10
	MOVD starts_1+32(FP), R11; ADD R11<<2, R0, R11
	MOVD starts_2+40(FP), R12; ADD R12<<2, R0, R12
	MOVD starts_3+48(FP), R13; ADD R13<<2, R0, R13
	MOVD starts_4+56(FP), R14; ADD R14<<2, R0, R14
	MOVD starts_5+64(FP), R15; ADD R15<<2, R0, R15
	LOAD16(R2)
	COPY16(0, 8); COPY16(0, 12); COPY16(0, 16); COPY16(0, 20); COPY16(0, 24); COPY16(0, 28)
	MOVD R1, R6

component:
	LOAD16(R2)
	SCORE(R10, 8); SCORE(R11, 12); SCORE(R12, 16); SCORE(R13, 20); SCORE(R14, 24); SCORE(R15, 28)
	SUB  $1, R6
	CBNZ R6, component

	MOVD   R4, R6
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], (R6)(R5)
	VST1.P [V12.S4, V13.S4, V14.S4, V15.S4], (R6)(R5)
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], (R6)(R5)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], (R6)(R5)
	VST1.P [V24.S4, V25.S4, V26.S4, V27.S4], (R6)(R5)
	VST1   [V28.S4, V29.S4, V30.S4, V31.S4], (R6)
	ADD    $64, R4
	CMP    R3, R2
	BLO    panel
	RET

// func leastNEON(scores []float32, width int, out []int32)
// One pass finds a row's least value, and another its place.
TEXT ·leastNEON(SB), NOSPLIT, $0-56
	MOVD scores_base+0(FP), R0
	MOVD width+24(FP), R1
	MOVD out_base+32(FP), R2
	MOVD out_len+40(FP), R3

row:
	MOVD R0, R4
	MOVD R1, R5
	VLD1 (R0), [V4.S4, V5.S4, V6.S4, V7.S4]

lower:
	LOAD16(R0)
	MIN4(0, 4, 4); MIN4(1, 5, 5); MIN4(2, 6, 6); MIN4(3, 7, 7)
	SUB  $16, R5
	CBNZ R5, lower
	MIN4(5, 4, 4); MIN4(7, 6, 6); MIN4(6, 4, 4); LEAST4(4, 4)
	VDUP V4.S[0], V4.S4

find:
	VLD1.P 16(R4), [V0.S4]
	EQUAL4(4, 0, 0); NARROW4(0, 0)
	FMOVD  F0, R6
	CBNZ   R6, found
	ADD    $4, R5
	CMP    R1, R5
	BLT    find
	MOVD   ZR, R5 // nothing equals a NaN
	B      store

found:
	RBIT R6, R6
	CLZ  R6, R6
	ADD  R6>>4, R5

store:
	MOVW.P R5, 4(R2)
	SUB    $1, R3
	CBNZ   R3, row
	RET

// func sumOfLesserNEON(values []float32, addend float32, limits []float32) float32
TEXT ·sumOfLesserNEON(SB), NOSPLIT, $0-60
	MOVD  values_base+0(FP), R0
	MOVD  values_len+8(FP), R1
	FMOVS addend+24(FP), F4
	MOVD  limits_base+32(FP), R2
	VDUP  V4.S[0], V4.S4
	ZERO(6); ZERO(7)
	CBZ   R1, done

eight:
	VLD1.P 32(R0), [V0.S4, V1.S4]
	VLD1.P 32(R2), [V2.S4, V3.S4]
	ADD4(4, 0, 0); ADD4(4, 1, 1)
	MIN4(2, 0, 0); MIN4(3, 1, 1)
	ADD4(0, 6, 6); ADD4(1, 7, 7)
	SUB    $8, R1
	CBNZ   R1, eight

done:
	PAIRS4(7, 6, 0); PAIRS4(0, 0, 0); PAIRS4(0, 0, 0)
	FMOVS F0, ret+56(FP)
	RET

// func weighNEON(values []float32, addend float32, weights []float32)
TEXT ·weighNEON(SB), NOSPLIT, $0-56
	MOVD  values_base+0(FP), R0
	MOVD  values_len+8(FP), R1
	FMOVS addend+24(FP), F8
	MOVD  weights_base+32(FP), R2
	VDUP  V8.S[0], V8.S4
	CBZ   R1, done

sixteen:
	LOAD16(R2)
	VLD1   (R0), [V4.S4, V5.S4, V6.S4, V7.S4]
	ADD4(8, 4, 4); ADD4(8, 5, 5); ADD4(8, 6, 6); ADD4(8, 7, 7)
	MUL4(0, 4, 4); MUL4(1, 5, 5); MUL4(2, 6, 6); MUL4(3, 7, 7)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0)
	SUB    $16, R1
	CBNZ   R1, sixteen

done:
	RET

// func accumulateNEON(sums []float64, values []float32, factor float64)
TEXT ·accumulateNEON(SB), NOSPLIT, $0-56
	MOVD  sums_base+0(FP), R0
	MOVD  values_base+24(FP), R1
	MOVD  values_len+32(FP), R2
	FMOVD factor+48(FP), F8
	VDUP  V8.D[0], V8.D2
	CBZ   R2, done

eight:
	VLD1.P 32(R1), [V0.S4, V1.S4]
	VLD1   (R0), [V4.D2, V5.D2, V6.D2, V7.D2]
	LOWDOUBLES(1, 2); HIGHDOUBLES(1, 3); HIGHDOUBLES(0, 1); LOWDOUBLES(0, 0)
	VFMLA  V8.D2, V0.D2, V4.D2
	VFMLA  V8.D2, V1.D2, V5.D2
	VFMLA  V8.D2, V2.D2, V6.D2
	VFMLA  V8.D2, V3.D2, V7.D2
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R0)
	SUB    $8, R2
	CBNZ   R2, eight

done:
	RET
