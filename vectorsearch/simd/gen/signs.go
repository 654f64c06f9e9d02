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

// sumTablesKernel sums so many blocks side by side, which lie a stride apart. It adds pairs of rows as words, and the odd
// rows alone, which it takes out of the pairs at the end.
func sumTablesKernel(name, signature string, blocks int) {
	begin(name, signature)
	tables, size, nibble := base("tables"), length("tables"), bytesOf(15)
	signs, outs := []Register{base("signs")}, []Register{Load(Param("out"), GP64())}
	for i := 1; i < blocks; i++ {
		signs, outs = append(signs, Load(Param("signStride"), GP64())), append(outs, Load(Param("outStride"), GP64()))
		ADDQ(signs[i-1], signs[i])
		LEAQ(Mem{Base: outs[i-1], Index: outs[i], Scale: 4}, outs[i])
	}
	evens, odds, at := zeros(blocks), zeros(blocks), GP64()
	XORQ(at, at)
	Label("group")
	low, high, first, second := YMM(), YMM(), YMM(), YMM()
	VBROADCASTI128(Mem{Base: tables, Index: at, Scale: 1}, first)
	VBROADCASTI128(Mem{Base: tables, Index: at, Scale: 1, Disp: 16}, second)
	if blocks == 1 {
		PREFETCHT0(Mem{Base: signs[0], Index: at, Scale: 1, Disp: 1024})
	}
	for i := range blocks {
		VMOVDQU(Mem{Base: signs[i], Index: at, Scale: 1}, low)
		VPSRLW(U8(4), low, high)
		VPAND(nibble, low, low)
		VPAND(nibble, high, high)
		VPSHUFB(low, first, low)
		VPSHUFB(high, second, high)
		VPADDB(high, low, low)
		VPADDW(low, evens[i], evens[i])
		VPSRLW(U8(8), low, low)
		VPADDW(low, odds[i], odds[i])
	}
	ADDQ(U8(vectorBytes), at)
	CMPQ(at, size)
	JL(LabelRef("group"))
	for block, out := range outs {
		even, odd := evens[block], odds[block]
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
	}
	end()
}

func sieveKernel() {
	begin("sieveAVX2", "func(sums []uint32, rows [][3]float32, test *[4]float32, out []byte)")
	sums, rows, test, out, left := base("sums"), base("rows"), Load(Param("test"), GP64()), base("out"), length("out")
	least, unit, doubts, limit := YMM(), YMM(), YMM(), YMM()
	for i, v := range []VecVirtual{least, unit, doubts, limit} {
		VBROADCASTSS(Mem{Base: test, Disp: 4 * i}, v)
	}
	Label("eight")
	// Each half has the twelve floats of four rows, which five shuffles sort by field.
	m, later, earlier, addend, scale, doubt := []VecVirtual{YMM(), YMM(), YMM()}, YMM(), YMM(), YMM(), YMM(), YMM()
	for i, v := range m {
		VBROADCASTF128(Mem{Base: rows, Disp: 16 * i}, v)
		VINSERTF128(U8(1), Mem{Base: rows, Disp: 48 + 16*i}, v, v)
	}
	VSHUFPS(U8(0b10_01_11_10), m[2], m[1], later)
	VSHUFPS(U8(0b01_00_10_01), m[1], m[0], earlier)
	VSHUFPS(U8(0b10_00_11_00), later, m[0], addend)
	VSHUFPS(U8(0b11_01_10_00), later, earlier, scale)
	VSHUFPS(U8(0b11_00_11_01), m[2], earlier, doubt)
	v, bits := YMM(), GP32()
	VCVTDQ2PS(Mem{Base: sums}, v)
	VFMADD213PS(least, unit, v)
	VFNMADD231PS(v, scale, addend)
	VFNMADD231PS(doubt, doubts, addend)
	const notGreater = 0x1a
	VCMPPS(U8(notGreater), limit, addend, v)
	VMOVMSKPS(v, bits)
	MOVB(bits.As8(), Mem{Base: out})
	ADDQ(U8(vectorBytes), sums)
	ADDQ(U8(3*vectorBytes), rows)
	INCQ(out)
	DECQ(left)
	JG(LabelRef("eight"))
	end()
}

// rowsToBlockKernel turns 16 bytes of each row at a time. A register's low half has a row of the first sixteen, and its high
// half one of the others.
func rowsToBlockKernel() {
	begin("rowsToBlockAVX2", "func(rows []byte, width int, chosen *[32]int32, block []byte)")
	rows, block, left := base("rows"), base("block"), length("block")
	width, chosen := Load(Param("width"), GP64()), Load(Param("chosen"), GP64())
	// eight returns eight rows of each half, with two bytes of each in a register.
	eight := func(first int) []VecVirtual {
		v := make([]VecVirtual, 8)
		for i := range v {
			low, high := GP64(), GP64()
			v[i] = YMM()
			MOVLQSX(Mem{Base: chosen, Disp: 4 * (first + i)}, low)
			MOVLQSX(Mem{Base: chosen, Disp: 4 * (first + i + 16)}, high)
			IMULQ(width, low)
			IMULQ(width, high)
			VBROADCASTI128(Mem{Base: rows, Index: low, Scale: 1}, v[i])
			VINSERTI128(U8(1), Mem{Base: rows, Index: high, Scale: 1}, v[i], v[i])
		}
		for range 3 { // each shuffle moves a bit of the row's number into the byte's place
			next := make([]VecVirtual, 8)
			for i := range 4 {
				next[2*i], next[2*i+1] = YMM(), YMM()
				VPUNPCKLBW(v[i+4], v[i], next[2*i])
				VPUNPCKHBW(v[i+4], v[i], next[2*i+1])
			}
			v = next
		}
		return v
	}
	Label("step")
	for i, v := range eight(0) {
		VMOVDQU(v, Mem{Base: block, Disp: 2 * i * vectorBytes})
	}
	for i, v := range eight(8) {
		earlier, low := YMM(), YMM()
		VMOVDQU(Mem{Base: block, Disp: 2 * i * vectorBytes}, earlier)
		VPUNPCKLQDQ(v, earlier, low)
		VPUNPCKHQDQ(v, earlier, v)
		VMOVDQU(low, Mem{Base: block, Disp: 2 * i * vectorBytes})
		VMOVDQU(v, Mem{Base: block, Disp: (2*i + 1) * vectorBytes})
	}
	ADDQ(U8(16), rows)
	ADDQ(U32(16*vectorBytes), block)
	SUBQ(U32(16*vectorBytes), left)
	JG(LabelRef("step"))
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

func subtractKernel() {
	begin("subtractAVX2", "func(values, a, b []float32)")
	values, a, b := base("values"), base("a"), base("b")
	eachVector(func(at GPVirtual) {
		v := YMM()
		VMOVUPS(Mem{Base: a, Index: at, Scale: 4}, v)
		VSUBPS(Mem{Base: b, Index: at, Scale: 4}, v, v)
		VMOVUPS(v, Mem{Base: values, Index: at, Scale: 4})
	})
	end()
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
