package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	tileRows   = 6
	blockBytes = 4 * vectorBytes // one component of a block's rows
)

func load(from Mem) VecVirtual {
	v := YMM()
	VMOVUPS(from, v)
	return v
}

func broadcast(from Mem) VecVirtual {
	v := YMM()
	VBROADCASTSS(from, v)
	return v
}

// storeBytes rounds and clamps eight floats, which it overwrites.
func storeBytes(v VecVirtual, to Mem) {
	packed := XMM()
	VCVTPS2DQ(v, v)
	VEXTRACTI128(U8(1), v, packed)
	VPACKSSDW(packed, v.AsX(), packed)
	VPACKUSWB(packed, packed, packed)
	VMOVQ(packed, to)
}

// scoreKernel keeps six rows by sixteen columns in twelve registers, which is enough to hide the latency of FMA.
func scoreKernel() {
	begin("scoreTileAVX2", "func(values []float32, starts [6]int, dimension int, panels, out []float32, stride int)")
	values := base("values")
	rows := make([]GPVirtual, tileRows)
	for r := range rows {
		rows[r] = GP64()
		Load(Param("starts").Index(r), rows[r])
		LEAQ(Mem{Base: values, Index: rows[r], Scale: 4}, rows[r])
	}
	dimension, stride := Load(Param("dimension"), GP64()), Load(Param("stride"), GP64())
	panel, last, out := base("panels"), length("panels"), base("out")
	LEAQ(Mem{Base: panel, Index: last, Scale: 4}, last)

	Label("panel")
	var sums [tileRows][2]VecVirtual
	for r := range sums {
		sums[r] = [2]VecVirtual{load(Mem{Base: panel}), load(Mem{Base: panel, Disp: vectorBytes})}
	}
	ADDQ(U8(2*vectorBytes), panel)
	at := GP64()
	XORQ(at, at)
	Label("component")
	low, high := load(Mem{Base: panel}), load(Mem{Base: panel, Disp: vectorBytes})
	for r, row := range rows {
		v := broadcast(Mem{Base: row, Index: at, Scale: 4})
		VFMADD231PS(v, low, sums[r][0])
		VFMADD231PS(v, high, sums[r][1])
	}
	ADDQ(U8(2*vectorBytes), panel)
	INCQ(at)
	CMPQ(at, dimension)
	JL(LabelRef("component"))
	MOVQ(out, at)
	for _, pair := range sums {
		VMOVUPS(pair[0], Mem{Base: at})
		VMOVUPS(pair[1], Mem{Base: at, Disp: vectorBytes})
		LEAQ(Mem{Base: at, Index: stride, Scale: 4}, at)
	}
	ADDQ(U8(2*vectorBytes), out)
	CMPQ(panel, last)
	JB(LabelRef("panel"))
	end()
}

// spread combines all lanes, and leaves the result in each.
func spread(v VecVirtual, combine func(...Op)) {
	t := YMM()
	VPERM2F128(U8(1), v, v, t)
	combine(t, v, v)
	for _, order := range []uint8{0b01001110, 0b10110001} {
		VPERMILPS(U8(order), v, t)
		combine(t, v, v)
	}
}

// leastKernel remembers for each lane the panel in which its least value came, and looks into the winning panel last.
func leastKernel() {
	begin("leastAVX2", "func(scores []float32, width int, out []int32)")
	row, width, out, left := base("scores"), Load(Param("width"), GP64()), base("out"), length("out")
	word, step := GP32(), YMM()
	MOVL(U32(2*lanes), word)
	VMOVD(word, step.AsX())
	VPBROADCASTD(step.AsX(), step)

	Label("row")
	best, bestAt, here := load(Mem{Base: row}), zeros(1)[0], zeros(1)[0]
	at := GP64()
	XORQ(at, at)
	Label("panel")
	v, isLess := load(Mem{Base: row, Index: at, Scale: 4}), YMM()
	VMINPS(Mem{Base: row, Index: at, Scale: 4, Disp: vectorBytes}, v, v)
	VCMPPS(U8(1), best, v, isLess)
	VMINPS(best, v, best)
	VPAND(here, isLess, isLess)
	VPMAXUD(isLess, bestAt, bestAt)
	VPADDD(step, here, here)
	ADDQ(U8(2*lanes), at)
	CMPQ(at, width)
	JL(LabelRef("panel"))

	least, differs := YMM(), YMM()
	VMOVAPS(best, least)
	spread(least, VMINPS)
	VCMPPS(U8(1), best, least, differs)
	VPOR(differs, bestAt, bestAt)
	spread(bestAt, VPMINUD)
	first, masks := GP64(), [2]GPVirtual{GP32(), GP32()}
	VMOVD(bestAt.AsX(), first.As32())
	for half, mask := range masks {
		VCMPPS(U8(0), Mem{Base: row, Index: first, Scale: 4, Disp: half * vectorBytes}, least, differs)
		VMOVMSKPS(differs, mask)
	}
	SHLL(U8(lanes), masks[1])
	ORL(masks[1], masks[0])
	Comment("Nothing equals a NaN, yet the result must lie in the row.")
	ORL(U32(1<<(2*lanes-1)), masks[0])
	BSFL(masks[0], masks[0])
	ADDL(first.As32(), masks[0])
	MOVL(masks[0], Mem{Base: out})
	LEAQ(Mem{Base: row, Index: width, Scale: 4}, row)
	ADDQ(U8(4), out)
	DECQ(left)
	JG(LabelRef("row"))
	end()
}

func butterflyKernel() {
	begin("butterfliesAVX2", "func(in []float32, from []int32, scales, out []float32)")
	in, from, left, scales, out := base("in"), base("from"), length("from"), base("scales"), base("out")
	Label("group")
	var sources [8]GPVirtual
	for i := range sources {
		sources[i] = GP64()
		MOVL(Mem{Base: from, Disp: 4 * i}, sources[i].As32())
		SHLQ(U8(7), sources[i])
	}
	for part := 0; part < blockBytes; part += vectorBytes {
		var v [8]VecVirtual
		for i := range v {
			v[i] = broadcast(Mem{Base: scales, Disp: 4 * i})
			VMULPS(Mem{Base: in, Index: sources[i], Scale: 1, Disp: part}, v[i], v[i])
		}
		for width := 1; width < len(v); width *= 2 {
			for i := range v {
				if i&width == 0 {
					difference := YMM()
					VSUBPS(v[i+width], v[i], difference)
					VADDPS(v[i+width], v[i], v[i])
					v[i+width] = difference
				}
			}
		}
		for i := range v {
			VMOVUPS(v[i], Mem{Base: out, Disp: i*blockBytes + part})
		}
	}
	ADDQ(U8(4*8), from)
	ADDQ(U8(4*8), scales)
	ADDQ(U32(8*blockBytes), out)
	SUBQ(U8(8), left)
	JG(LabelRef("group"))
	end()
}

// quantizeKernel takes eight of a block's rows at a time.
func quantizeKernel() {
	begin("quantizeAVX2", "func(block, centre []float32, scales *[32]float32, grid *[3]float32, levels []byte, sums *[5][32]float32)")
	block, centre, dimension, levels := base("block"), base("centre"), length("centre"), base("levels")
	scales, grid, fit := Load(Param("scales"), GP64()), Load(Param("grid"), GP64()), Load(Param("sums"), GP64())
	lowest, highest, half := broadcast(Mem{Base: grid}), broadcast(Mem{Base: grid, Disp: 4}), broadcast(Mem{Base: grid, Disp: 8})
	part := GP64()
	XORQ(part, part)
	Label("part")
	scale, sums := load(Mem{Base: scales, Index: part, Scale: 4}), zeros(5)
	in, out, at := GP64(), GP64(), GP64()
	LEAQ(Mem{Base: block, Index: part, Scale: 4}, in)
	LEAQ(Mem{Base: levels, Index: part, Scale: 1}, out)
	XORQ(at, at)
	Label("component")
	r, c, u, level := load(Mem{Base: in}), broadcast(Mem{Base: centre, Index: at, Scale: 4}), YMM(), YMM()
	VMULPS(scale, r, u)
	VROUNDPS(U8(9), u, u)
	VMAXPS(lowest, u, u)
	VMINPS(highest, u, u)
	VSUBPS(lowest, u, level)
	storeBytes(level, Mem{Base: out})
	VADDPS(half, u, u)
	for i, pair := range [][2]VecVirtual{{r, r}, {r, u}, {u, u}, {c, r}, {c, u}} {
		VFMADD231PS(pair[0], pair[1], sums[i])
	}
	ADDQ(U32(blockBytes), in)
	ADDQ(U8(4*lanes), out)
	INCQ(at)
	CMPQ(at, dimension)
	JL(LabelRef("component"))
	for i, sum := range sums {
		VMOVUPS(sum, Mem{Base: fit, Index: part, Scale: 4, Disp: i * blockBytes})
	}
	ADDQ(U8(lanes), part)
	CMPQ(part, U8(4*lanes))
	JL(LabelRef("part"))
	end()
}

// eachVector calls step for each eight values of the slice called values, with their offset.
func eachVector(step func(at GPVirtual)) {
	at, n := GP64(), length("values")
	XORQ(at, at)
	JMP(LabelRef("test"))
	Label("step")
	step(at)
	ADDQ(U8(lanes), at)
	Label("test")
	CMPQ(at, n)
	JL(LabelRef("step"))
}

func sumOfLesserKernel() {
	begin("sumOfLesserAVX2", "func(values []float32, addend float32, limits []float32) float32")
	values, limits, addend, sum := base("values"), base("limits"), YMM(), zeros(1)[0]
	VBROADCASTSS(Load(Param("addend"), XMM()), addend)
	eachVector(func(at GPVirtual) {
		v := YMM()
		VADDPS(Mem{Base: values, Index: at, Scale: 4}, addend, v)
		VMINPS(Mem{Base: limits, Index: at, Scale: 4}, v, v)
		VADDPS(v, sum, sum)
	})
	spread(sum, VADDPS)
	VZEROUPPER()
	Store(sum.AsX(), ReturnIndex(0))
	RET()
}

func widenKernel() {
	begin("widenAVX2", "func(minima, maxima, values []float32)")
	minima, maxima, values := base("minima"), base("maxima"), base("values")
	eachVector(func(at GPVirtual) {
		v, t := load(Mem{Base: values, Index: at, Scale: 4}), YMM()
		VMINPS(Mem{Base: minima, Index: at, Scale: 4}, v, t)
		VMOVUPS(t, Mem{Base: minima, Index: at, Scale: 4})
		VMAXPS(Mem{Base: maxima, Index: at, Scale: 4}, v, t)
		VMOVUPS(t, Mem{Base: maxima, Index: at, Scale: 4})
	})
	end()
}

func weighKernel() {
	begin("weighAVX2", "func(values []float32, addend float32, weights []float32)")
	values, weights, addend := base("values"), base("weights"), YMM()
	VBROADCASTSS(Load(Param("addend"), XMM()), addend)
	eachVector(func(at GPVirtual) {
		v := YMM()
		VADDPS(Mem{Base: values, Index: at, Scale: 4}, addend, v)
		VMULPS(Mem{Base: weights, Index: at, Scale: 4}, v, v)
		VMOVUPS(v, Mem{Base: values, Index: at, Scale: 4})
	})
	end()
}

func accumulateKernel() {
	begin("accumulateAVX2", "func(sums []float64, values []float32, factor float64)")
	sums, values, factor := base("sums"), base("values"), YMM()
	VBROADCASTSD(Load(Param("factor"), XMM()), factor)
	eachVector(func(at GPVirtual) {
		for half := range 2 {
			v, sum := YMM(), Mem{Base: sums, Index: at, Scale: 8, Disp: half * vectorBytes}
			VCVTPS2PD(Mem{Base: values, Index: at, Scale: 4, Disp: half * vectorBytes / 2}, v)
			VFMADD213PD(sum, factor, v)
			VMOVUPD(v, sum)
		}
	})
	end()
}

func toBytesKernel() {
	begin("toBytesAVX2", "func(values, origin, scales []float32, out []byte)")
	values, origin, scales, out := base("values"), base("origin"), base("scales"), base("out")
	eachVector(func(at GPVirtual) {
		v := load(Mem{Base: values, Index: at, Scale: 4})
		VSUBPS(Mem{Base: origin, Index: at, Scale: 4}, v, v)
		VMULPS(Mem{Base: scales, Index: at, Scale: 4}, v, v)
		storeBytes(v, Mem{Base: out, Index: at, Scale: 1})
	})
	end()
}
