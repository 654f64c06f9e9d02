package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func bytesOf(value uint8) VecVirtual {
	r, v := GP32(), YMM()
	MOVL(U32(value), r)
	VMOVD(r, v.AsX())
	VPBROADCASTB(v.AsX(), v)
	return v
}

func absKernel() {
	codeKernel("absCodesAVX2", "func(offsets, steps []float32, codes []byte, out *[32]float32)",
		[]string{"offsets", "steps"}, func(p []VecVirtual, v, sum VecVirtual) {
			VFMADD213PS(p[0], p[1], v)
			VPSLLD(U8(1), v, v)
			VPSRLD(U8(1), v, v)
			VADDPS(v, sum, sum)
		})
}

func signsKernel() {
	begin("signsAVX2", "func(thresholds, codes, out []byte)")
	thresholds, left, codes, out, ones := base("thresholds"), length("thresholds"), base("codes"), base("out"), bytesOf(1)
	Label("group")
	bits := zeros(1)[0]
	for bit := 7; bit >= 0; bit-- {
		threshold, v := YMM(), YMM()
		VPBROADCASTB(Mem{Base: thresholds, Disp: bit}, threshold)
		VMOVDQU(Mem{Base: codes, Disp: bit * vectorBytes}, v)
		VPSUBUSB(threshold, v, v)
		VPMINUB(ones, v, v)
		VPADDB(bits, bits, bits)
		VPADDB(v, bits, bits)
	}
	VMOVDQU(bits, Mem{Base: out})
	ADDQ(U8(8), thresholds)
	ADDQ(U32(8*vectorBytes), codes)
	ADDQ(U8(vectorBytes), out)
	SUBQ(U8(8), left)
	JG(LabelRef("group"))
	end()
}

// sumTablesKernel adds pairs of rows as words, and the odd rows alone, which it takes out of the pairs at the end.
func sumTablesKernel() {
	begin("sumTablesAVX2", "func(tables, signs []byte, out *[32]uint32)")
	tables, size, signs, out, nibble := base("tables"), length("tables"), base("signs"), Load(Param("out"), GP64()), bytesOf(15)
	sums, at := zeros(2), GP64()
	even, odd := sums[0], sums[1]
	XORQ(at, at)
	Label("group")
	low, high, first, second := YMM(), YMM(), YMM(), YMM()
	PREFETCHT0(Mem{Base: signs, Index: at, Scale: 1, Disp: 1024})
	VMOVDQU(Mem{Base: signs, Index: at, Scale: 1}, low)
	VPSRLW(U8(4), low, high)
	VPAND(nibble, low, low)
	VPAND(nibble, high, high)
	VBROADCASTI128(Mem{Base: tables, Index: at, Scale: 1}, first)
	VBROADCASTI128(Mem{Base: tables, Index: at, Scale: 1, Disp: 16}, second)
	VPSHUFB(low, first, low)
	VPSHUFB(high, second, high)
	VPADDB(high, low, low)
	VPADDW(low, even, even)
	VPSRLW(U8(8), low, low)
	VPADDW(low, odd, odd)
	ADDQ(U8(vectorBytes), at)
	CMPQ(at, size)
	JL(LabelRef("group"))
	VPSLLW(U8(8), odd, low)
	VPSUBW(low, even, even)
	VPUNPCKLWD(odd, even, low)  // rows 0 to 7 and 16 to 23
	VPUNPCKHWD(odd, even, high) // the others
	VEXTRACTI128(U8(1), low, first.AsX())
	VEXTRACTI128(U8(1), high, second.AsX())
	for i, eight := range []VecVirtual{low, high, first, second} {
		VPMOVZXWD(eight.AsX(), eight)
		VPADDD(Mem{Base: out, Disp: i * vectorBytes}, eight, eight)
		VMOVDQU(eight, Mem{Base: out, Disp: i * vectorBytes})
	}
	end()
}

// codeRowKernel sums one row of a multiple of 32 codes. Each of parameters has a value per component.
func codeRowKernel(name, signature string, parameters []string, step func(p []Mem, v, sum VecVirtual)) {
	begin(name, signature)
	dims, codes := length(parameters[0]), base("codes")
	bases, p := make([]Register, len(parameters)), make([]Mem, len(parameters))
	for i, parameter := range parameters {
		bases[i] = base(parameter)
	}
	sums, at := zeros(4), GP64()
	XORQ(at, at)
	Label("step")
	CMPQ(at, dims)
	JGE(LabelRef("sum"))
	for i, sum := range sums {
		for j := range p {
			p[j] = Mem{Base: bases[j], Index: at, Scale: 4, Disp: i * vectorBytes}
		}
		v := YMM()
		VPMOVZXBD(Mem{Base: codes, Index: at, Scale: 1, Disp: i * lanes}, v)
		VCVTDQ2PS(v, v)
		step(p, v, sum)
	}
	ADDQ(U8(4*lanes), at)
	JMP(LabelRef("step"))
	Label("sum")
	total, high := sums[0], XMM()
	VADDPS(sums[1], total, total)
	VADDPS(sums[3], sums[2], sums[2])
	VADDPS(sums[2], total, total)
	VEXTRACTF128(U8(1), total, high)
	VADDPS(total.AsX(), high, high)
	VHADDPS(high, high, high)
	VHADDPS(high, high, high)
	VZEROUPPER()
	Store(high, ReturnIndex(0))
	RET()
}

func codeRowKernels() {
	codeRowKernel("dotCodeRowAVX2", "func(weights []float32, codes []byte) float32", []string{"weights"},
		func(p []Mem, v, sum VecVirtual) { VFMADD231PS(p[0], v, sum) })
	codeRowKernel("squaredCodeRowAVX2", "func(offsets, steps []float32, codes []byte) float32", []string{"offsets", "steps"},
		func(p []Mem, v, sum VecVirtual) {
			offset := YMM()
			VMOVUPS(p[0], offset)
			VFMADD231PS(p[1], v, offset)
			VFMADD231PS(offset, offset, sum)
		})
}

func peakKernel() {
	begin("peakAVX2", "func(a, b []float32) float32")
	size, a, b, at := length("a"), base("a"), base("b"), GP64()
	peak, v, high := zeros(1)[0], YMM(), XMM()
	XORQ(at, at)
	Label("step")
	VMOVUPS(Mem{Base: a, Index: at, Scale: 4}, v)
	VSUBPS(Mem{Base: b, Index: at, Scale: 4}, v, v)
	VPSLLD(U8(1), v, v)
	VPMAXUD(v, peak, peak)
	ADDQ(U8(lanes), at)
	CMPQ(at, size)
	JL(LabelRef("step"))
	VEXTRACTI128(U8(1), peak, high)
	VPMAXUD(peak.AsX(), high, high)
	for _, order := range []uint8{0b01001110, 0b10110001} {
		VPSHUFD(U8(order), high, v.AsX())
		VPMAXUD(v.AsX(), high, high)
	}
	VPSRLD(U8(1), high, high)
	VZEROUPPER()
	Store(high, ReturnIndex(0))
	RET()
}
