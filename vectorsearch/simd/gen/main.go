// Command gen writes the AVX2 kernels of package simd. It is a module of its own so that avo stays out of the build.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 8
	vectorBytes = 32
)

func main() {
	// The eight words from word 8-n on mask the first n lanes.
	tailMasks := GLOBL("tailMasks", RODATA|NOPTR)
	for i := range 2 * lanes {
		DATA(4*i, U32(-uint32(1-i/lanes)))
	}

	// Row kernels multiply, then add. They wait for memory anyway, and without fusing Go can give the same bits.
	square := func(q, v, sum VecVirtual) {
		t := YMM()
		VSUBPS(v, q, t)
		VMULPS(t, t, t)
		VADDPS(t, sum, sum)
	}
	product := func(q, v, sum VecVirtual) {
		t := YMM()
		VMULPS(v, q, t)
		VADDPS(t, sum, sum)
	}
	norm := func(_, v, sum VecVirtual) { product(v, v, sum) }
	rowKernel("squaredRowsAVX2", "func(query, rows, out []float32)", tailMasks, output{"out", square})
	rowKernel("dotRowsAVX2", "func(query, rows, out []float32)", tailMasks, output{"out", product})
	rowKernel("dotNormRowsAVX2", "func(query, rows, out, norms []float32)", tailMasks,
		output{"out", product}, output{"norms", norm})

	columnKernel("squaredColumnsAVX2", func(q, v, sum VecVirtual) {
		VSUBPS(v, q, v)
		VFMADD231PS(v, v, sum)
	})
	columnKernel("dotColumnsAVX2", func(q, v, sum VecVirtual) { VFMADD231PS(q, v, sum) })

	codeKernel("dotCodesAVX2", "func(weights []float32, codes []byte, out *[32]float32)", []string{"weights"},
		func(p []VecVirtual, v, sum VecVirtual) { VFMADD231PS(p[0], v, sum) })
	codeKernel("squaredCodesAVX2", "func(offsets, steps []float32, codes []byte, out *[32]float32)",
		[]string{"offsets", "steps"}, func(p []VecVirtual, v, sum VecVirtual) {
			VFMADD213PS(p[0], p[1], v)
			VFMADD231PS(v, v, sum)
		})
	prefetchKernel()
	scoreKernel()
	leastKernel()
	butterflyKernel()
	quantizeKernel()
	sumOfLesserKernel()
	widenKernel()
	weighKernel()
	accumulateKernel()
	toBytesKernel()
	absKernel()
	signsKernel()
	sumTablesKernel("sumTablesAVX2", "func(tables, signs []byte, out *[32]uint32)", 1)
	sumTablesKernel("sumFourTablesAVX2", "func(tables, signs []byte, signStride int, out *[32]uint32, outStride int)", 4)
	sieveKernel()
	rowsToBlockKernel()
	codeRowKernels()
	peakKernel()
	subtractKernel()
	Generate()
}

// output is a slice that gets, for each row, the sum that step accumulates.
type output struct {
	name string
	step func(q, v, sum VecVirtual)
}

func begin(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func end() {
	Label("done")
	VZEROUPPER()
	RET()
}

func base(name string) Register   { return Load(Param(name).Base(), GP64()) }
func length(name string) Register { return Load(Param(name).Len(), GP64()) }

func zeros(n int) []VecVirtual {
	sums := make([]VecVirtual, n)
	for i := range sums {
		sums[i] = YMM()
		VXORPS(sums[i], sums[i], sums[i])
	}
	return sums
}

// rowKernel takes four rows at a time, then single rows, with the same order of operations for each row.
func rowKernel(name, signature string, tailMasks Mem, outputs ...output) {
	begin(name, signature)
	query, row, left := base("query"), base("rows"), length("out")
	outs := make([]Register, len(outputs))
	for i, o := range outputs {
		outs[i] = base(o.name)
	}
	stride, whole, tail, masks, mask := length("query"), GP64(), GP64(), GP64(), YMM()
	SHLQ(U8(2), stride)
	MOVQ(stride, whole)
	ANDQ(I8(-vectorBytes), whole)
	MOVQ(whole, tail)
	SUBQ(stride, tail)
	LEAQ(tailMasks, masks)
	VMOVUPS(Mem{Base: masks, Index: tail, Scale: 1, Disp: vectorBytes}, mask)

	loop := func(label, exit string, n int) {
		Label(label)
		CMPQ(left, U8(n))
		JL(LabelRef(exit))
		rows := make([]GPVirtual, n)
		for r := range rows {
			rows[r] = GP64()
			MOVQ(row, rows[r])
			ADDQ(stride, row)
		}
		sums := make([][]VecVirtual, len(outputs))
		for o := range sums {
			sums[o] = zeros(n)
		}
		at := GP64()
		step := func(load func(from Register) VecVirtual) {
			q := load(query)
			for r := range rows {
				v := load(rows[r])
				for o := range outputs {
					outputs[o].step(q, v, sums[o][r])
				}
			}
		}
		XORQ(at, at)
		JMP(LabelRef(label + "_test"))
		Label(label + "_step")
		if n > 1 {
			Comment("The processor does not foresee rows that are read side by side.")
			PREFETCHT0(Mem{Base: row, Index: at, Scale: 4, Disp: 1024})
			PREFETCHT0(Mem{Base: row, Index: at, Scale: 4, Disp: 1024 + 64})
		}
		step(func(from Register) VecVirtual {
			v := YMM()
			VMOVUPS(Mem{Base: from, Index: at, Scale: 1}, v)
			return v
		})
		ADDQ(U8(vectorBytes), at)
		Label(label + "_test")
		CMPQ(at, whole)
		JL(LabelRef(label + "_step"))
		CMPQ(at, stride)
		JE(LabelRef(label + "_sum"))
		step(func(from Register) VecVirtual {
			v := YMM()
			VMASKMOVPS(Mem{Base: from, Index: at, Scale: 1}, mask, v)
			return v
		})
		Label(label + "_sum")
		for o, s := range sums {
			VHADDPS(s[1%n], s[0], s[0])
			if n > 1 {
				VHADDPS(s[3], s[2], s[2])
			}
			VHADDPS(s[2%n], s[0], s[0])
			high := XMM()
			VEXTRACTF128(U8(1), s[0], high)
			VADDPS(high, s[0].AsX(), high)
			if n > 1 {
				VMOVUPS(high, Mem{Base: outs[o]})
			} else {
				VMOVSS(high, Mem{Base: outs[o]})
			}
			ADDQ(U8(4*n), outs[o])
		}
		SUBQ(U8(n), left)
		JMP(LabelRef(label))
	}
	loop("four", "one", 4)
	loop("one", "done", 1)
	end()
}

// columnKernel fills sixteen outputs at a time.
func columnKernel(name string, step func(q, v, sum VecVirtual)) {
	begin(name, "func(query, columns, out []float32)")
	query, dims, columns, out, left := base("query"), length("query"), base("columns"), base("out"), length("out")
	stride := length("out")
	SHLQ(U8(2), stride)
	Label("block")
	sums, at, column, q := zeros(2), GP64(), GP64(), YMM()
	XORQ(at, at)
	MOVQ(columns, column)
	Label("component")
	VBROADCASTSS(Mem{Base: query, Index: at, Scale: 4}, q)
	for i, sum := range sums {
		v := YMM()
		VMOVUPS(Mem{Base: column, Disp: i * vectorBytes}, v)
		step(q, v, sum)
	}
	ADDQ(stride, column)
	INCQ(at)
	CMPQ(at, dims)
	JL(LabelRef("component"))
	for i, sum := range sums {
		VMOVUPS(sum, Mem{Base: out, Disp: i * vectorBytes})
	}
	ADDQ(U8(2*vectorBytes), out)
	ADDQ(U8(2*vectorBytes), columns)
	SUBQ(U8(2*lanes), left)
	JG(LabelRef("block"))
	end()
}

// codeKernel sums one block of 32 rows. Each of parameters has a value per component.
func codeKernel(name, signature string, parameters []string, step func(p []VecVirtual, v, sum VecVirtual)) {
	begin(name, signature)
	dims, codes, out := length(parameters[0]), base("codes"), Load(Param("out"), GP64())
	bases, p := make([]Register, len(parameters)), make([]VecVirtual, len(parameters))
	for i, parameter := range parameters {
		bases[i], p[i] = base(parameter), YMM()
	}
	sums, at := zeros(4), GP64()
	XORQ(at, at)
	Label("component")
	for i := range p {
		VBROADCASTSS(Mem{Base: bases[i], Index: at, Scale: 4}, p[i])
	}
	for i, sum := range sums {
		v := YMM()
		VPMOVZXBD(Mem{Base: codes, Disp: i * lanes}, v)
		VCVTDQ2PS(v, v)
		step(p, v, sum)
	}
	ADDQ(U8(4*lanes), codes)
	INCQ(at)
	CMPQ(at, dims)
	JL(LabelRef("component"))
	for i, sum := range sums {
		VMOVUPS(sum, Mem{Base: out, Disp: i * vectorBytes})
	}
	end()
}

func prefetchKernel() {
	begin("prefetch", "func(values []float32)")
	at, last := base("values"), length("values")
	LEAQ(Mem{Base: at, Index: last, Scale: 4}, last)
	Label("line")
	PREFETCHT0(Mem{Base: at})
	ADDQ(U8(64), at)
	CMPQ(at, last)
	JB(LabelRef("line"))
	RET()
}
