// Gen writes the kernels of package avx2. It is a module of its own, so that
// margin does not depend on avo. Each kernel does the operations of its portable
// loop in the same order, and none fuses a product with a sum.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A vector holds lanes numbers, and takes width bytes.
const lanes, width = 4, 32

// masks holds eight words of ones and then eight of zeros.
var masks Mem

func main() {
	masks = GLOBL("masks", RODATA|NOPTR)
	for i := range 16 {
		DATA(8*i, I64(i/8-1))
	}
	dot()
	multiply()
	addScaled()
	addOuter()
	fade()
	above()
	sumRows()
	standardise()
	sumAbove()
	highest()
	scanNumbers()
	scanPairs()
	locate()
	probe()
	classify()
	Generate()
}

// products returns, for each row, four sums that add up to its product with x.
func products(x, n Register, rows ...Register) []VecVirtual {
	i, sums := zero(), [2][]VecVirtual{zeros(len(rows)), zeros(len(rows))}
	add := func(half int, load func(Mem) Op) {
		values := YMM()
		VMOVUPD(load(at(x, i, half*width)), values)
		for r, row := range rows {
			VADDPD(apply(VMULPD, load(at(row, i, half*width)), values), sums[half][r], sums[half][r])
		}
	}
	loop("eight", i, n, 2*lanes, func() {
		for half := range 2 {
			add(half, func(from Mem) Op { return from })
		}
	})
	table, past := GP64(), GP64()
	LEAQ(masks, table)
	MOVQ(i, past)
	SUBQ(n, past)
	for half := range 2 {
		CMPQ(past, I8(-half*lanes))
		JGE(LabelRef("summed"))
		mask := YMM()
		VMOVUPD(at(table, past, (2+half)*width), mask)
		add(half, func(from Mem) Op {
			to := YMM()
			VMASKMOVPD(from, mask, to)
			return to
		})
	}
	Label("summed")
	for r := range rows {
		VADDPD(sums[1][r], sums[0][r], sums[0][r])
	}
	return sums[0]
}

func dot() {
	TEXT("Dot", NOSPLIT, "func(a, b []float64) float64")
	Doc("Dot returns a·b, from eight running sums.")
	Pragma("noescape")
	sum, high := products(base("a"), length("a"), base("b"))[0], XMM()
	VHADDPD(sum, sum, sum)
	VEXTRACTF128(Imm(1), sum, high)
	VADDSD(high, sum.AsX(), high)
	VZEROUPPER()
	Store(high, ReturnIndex(0))
	RET()
}

func multiply() {
	TEXT("Multiply", NOSPLIT, "func(dst, matrix []float64, stride int, x []float64)")
	Doc("Multiply is [Dot] for x and each row of a matrix, four rows at a time. It leaves any others.")
	Pragma("noescape")
	dst, k, stride := base("dst"), zero(), Load(Param("stride"), GP64())
	x, n, rows := base("x"), length("x"), []Register{base("matrix"), GP64(), GP64(), GP64()}
	loop("rows", k, length("dst"), lanes, func() {
		for r := 1; r < lanes; r++ {
			LEAQ(at(rows[r-1], stride, 0), rows[r])
		}
		s := products(x, n, rows...)
		VHADDPD(s[1], s[0], s[0])
		VHADDPD(s[3], s[2], s[2])
		VPERM2F128(Imm(0x31), s[2], s[0], s[1])
		VPERM2F128(Imm(0x20), s[2], s[0], s[0])
		VADDPD(s[1], s[0], s[0])
		VMOVUPD(s[0], at(dst, k, 0))
		LEAQ(at(rows[lanes-1], stride, 0), rows[0])
	})
	end()
}

func addScaled() {
	TEXT("AddScaled", NOSPLIT, "func(dst []float64, alpha float64, x []float64)")
	Doc("AddScaled adds alpha × x to dst.")
	Pragma("noescape")
	dst, alpha, x, n, i := base("dst"), broadcast("alpha"), base("x"), length("x"), zero()
	vectors := func(count int) {
		for v := range count {
			sum := YMM()
			VMULPD(at(x, i, v*width), alpha, sum)
			VADDPD(at(dst, i, v*width), sum, sum)
			VMOVUPD(sum, at(dst, i, v*width))
		}
	}
	loop("sixteen", i, n, 4*lanes, func() { vectors(4) })
	loop("four", i, n, lanes, func() { vectors(1) })
	loop("one", i, n, 1, func() {
		sum := XMM()
		VMULSD(at(x, i, 0), alpha.AsX(), sum)
		VADDSD(at(dst, i, 0), sum, sum)
		VMOVSD(sum, at(dst, i, 0))
	})
	end()
}

func addOuter() {
	TEXT("AddOuter", NOSPLIT, "func(matrix []float64, alpha float64, x []float64)")
	Doc("AddOuter adds alpha × x xᵀ to a square matrix whose rows are padded to a multiple of four.")
	Pragma("noescape")
	matrix, alpha, x, n, i, stride := base("matrix"), broadcast("alpha"), base("x"), length("x"), zero(), GP64()
	LEAQ(Mem{Base: n, Disp: lanes - 1}, stride)
	ANDQ(I8(-lanes), stride)
	// Some columns of x stay in registers while all rows pass.
	columns := func(name string, values ...VecVirtual) {
		row, k := GP64(), zero()
		LEAQ(at(matrix, i, 0), row)
		loop(name, k, n, 1, func() {
			factor := YMM()
			VBROADCASTSD(at(x, k, 0), factor)
			VMULPD(alpha, factor, factor)
			for v, value := range values {
				to := Mem{Base: row, Disp: v * width}
				VMOVUPD(apply(VADDPD, to, apply(VMULPD, value, factor)), to)
			}
			LEAQ(at(row, stride, 0), row)
		})
	}
	for _, count := range []int{8, 2, 1} {
		loop(fmt.Sprint("by", count), i, n, count*lanes, func() {
			var values []VecVirtual
			for v := range count {
				values = append(values, loaded(at(x, i, v*width)))
			}
			columns(fmt.Sprint("rows", count), values...)
		})
	}
	table, past, last := GP64(), GP64(), YMM()
	MOVQ(i, past)
	SUBQ(n, past)
	JEQ(LabelRef("done"))
	LEAQ(masks, table)
	VMASKMOVPD(at(x, i, 0), loaded(at(table, past, 2*width)), last)
	columns("lastRows", last)
	Label("done")
	end()
}

func fade() {
	TEXT("Fade", NOSPLIT, "func(counts []float32, by, least float32)")
	Doc("Fade multiplies counts, eight at a time, and makes those that fall below least zero. It leaves any others.")
	Pragma("noescape")
	const notLess = 5
	counts, i, by, least := base("counts"), zero(), YMM(), YMM()
	VBROADCASTSS(Load(Param("by"), XMM()), by)
	VBROADCASTSS(Load(Param("least"), XMM()), least)
	loop("counts", i, length("counts"), 2*lanes, func() {
		faded, kept := apply(VMULPS, item(counts, i), by), YMM()
		VCMPPS(Imm(notLess), least, faded, kept)
		VMOVUPS(apply(VANDPS, kept, faded), item(counts, i))
	})
	end()
}

func above() {
	TEXT("Above", NOSPLIT, "func(x []float64, floor float64) uint64")
	Doc("Above returns a bit for each of x that is above floor. It needs from 4 to 64.")
	Pragma("noescape")
	const less = 1
	x, n, floor, i, all := base("x"), length("x"), broadcast("floor"), zero(), zero()
	four := func() {
		higher, bits := YMM(), GP64()
		VCMPPD(Imm(less), at(x, i, 0), floor, higher)
		VMOVMSKPD(higher, bits.As32())
		SHLXQ(i, bits, bits)
		ORQ(bits, all)
	}
	loop("values", i, n, lanes, four)
	LEAQ(Mem{Base: n, Disp: -lanes}, i) // the last four may overlap those before them
	four()
	Store(all, ReturnIndex(0))
	end()
}

func sumRows() {
	TEXT("SumRows", NOSPLIT, "func(dst []float64, alpha float64, rows []*float64, from int, x []float64)")
	Doc("SumRows adds alpha × Σ x[i] × rows[i][from+k] to dst[k], four at a time. It leaves any others.")
	Pragma("noescape")
	dst, alpha, from := base("dst"), broadcast("alpha"), Load(Param("from"), GP64())
	x, n, k := base("x"), length("rows"), zero()
	vectors := func(name string, count int) {
		sums, i, rows := zeros(count), zero(), base("rows")
		loop(name, i, n, 1, func() {
			row, value := GP64(), YMM()
			MOVQ(at(rows, i, 0), row)
			VBROADCASTSD(at(x, i, 0), value)
			for v, sum := range sums {
				product := YMM()
				VMULPD(at(row, from, v*width), value, product)
				VADDPD(product, sum, sum)
			}
		})
		for v, sum := range sums {
			VMULPD(alpha, sum, sum)
			VADDPD(at(dst, k, v*width), sum, sum)
			VMOVUPD(sum, at(dst, k, v*width))
		}
		ADDQ(Imm(uint64(count*lanes)), from)
	}
	loop("wide", k, length("dst"), 6*lanes, func() { vectors("wideRows", 6) })
	loop("narrow", k, length("dst"), lanes, func() { vectors("narrowRows", 1) })
	end()
}

func standardise() {
	TEXT("Standardise", NOSPLIT, "func(dst, x, centre, inverse []float64, limit float64) int")
	Doc("Standardise writes (x − centre) × inverse, four at a time, for as long as no square passes",
		"limit or is NaN, and returns how many are done.")
	Pragma("noescape")
	const notLessOrEqual = 6
	dst, x, centre, inverse, limit, i := base("dst"), base("x"), base("centre"), base("inverse"), broadcast("limit"), zero()
	loop("columns", i, length("x"), lanes, func() {
		z, wild := apply(VMULPD, at(inverse, i, 0), apply(VSUBPD, at(centre, i, 0), loaded(at(x, i, 0)))), YMM()
		VCMPPD(Imm(notLessOrEqual), limit, apply(VMULPD, z, z), wild)
		VPTEST(wild, wild)
		JNE(LabelRef("columnsDone"))
		VMOVUPD(z, at(dst, i, 0))
	})
	Store(i, ReturnIndex(0))
	end()
}

func sumAbove() {
	TEXT("SumAbove", NOSPLIT, "func(sums *[4]uint64, cuts *[4]float64, x []float64, weights []uint64)")
	Doc("SumAbove sets each sum to that of the weights whose x is above its cut, four at a time. It leaves out any others.")
	Pragma("noescape")
	const less = 1
	from, x, weights, i, sums := Load(Param("cuts"), GP64()), base("x"), base("weights"), zero(), zeros(lanes)
	var cuts [lanes]VecVirtual
	for c := range cuts {
		cuts[c] = YMM()
		VBROADCASTSD(Mem{Base: from, Disp: 8 * c}, cuts[c])
	}
	loop("values", i, length("x"), lanes, func() {
		value, weight := loaded(at(x, i, 0)), loaded(at(weights, i, 0))
		for c, cut := range cuts {
			above := YMM()
			VCMPPD(Imm(less), value, cut, above)
			VPADDQ(apply(three(VPAND), weight, above), sums[c], sums[c])
		}
	})
	pairs := func(a, b VecVirtual) VecVirtual {
		return apply(VPADDQ, apply(VPUNPCKLQDQ, b, a), apply(VPUNPCKHQDQ, b, a))
	}
	first, second, low, high := pairs(sums[0], sums[1]), pairs(sums[2], sums[3]), YMM(), YMM()
	VPERM2I128(Imm(0x20), second, first, low)
	VPERM2I128(Imm(0x31), second, first, high)
	VMOVDQU(apply(VPADDQ, low, high), Mem{Base: Load(Param("sums"), GP64())})
	end()
}

func highest() {
	TEXT("Highest", NOSPLIT, "func(x []float64, skip int) (first, last int32)")
	Doc("Highest returns the first and the last index, other than skip, whose x is the highest or NaN. It needs four or more.")
	Pragma("noescape")
	const notLess, minusInfinity = 5, 0xFFF0 << 48
	counting := GLOBL("counting", RODATA|NOPTR)
	for lane := range lanes {
		DATA(8*lane, U64(uint64(lane)))
	}
	x, n, skip := base("x"), length("x"), spread(Load(Param("skip"), GP64()))
	// The last four may overlap those before them.
	pass := func(name string, visit func(values, indices, skipped VecVirtual)) {
		i, indices := zero(), loaded(counting)
		four := func() { visit(loaded(at(x, i, 0)), indices, apply(VPCMPEQQ, skip, indices)) }
		loop(name, i, n, lanes, func() {
			four()
			VPADDQ(each(lanes), indices, indices)
		})
		LEAQ(Mem{Base: n, Disp: -lanes}, i)
		VPADDQ(counting, spread(i), indices)
		four()
	}
	across := func(greater func(...Op), v VecVirtual) {
		greater(apply(VPERMQ, Imm(0b01_00_11_10), v), v, v)
		greater(apply(VPSHUFD, Imm(0b01_00_11_10), v), v, v)
	}
	best := loaded(each(minusInfinity))
	pass("greatest", func(values, _, skipped VecVirtual) {
		VBLENDVPD(skipped, each(minusInfinity), values, values)
		VMAXPD(values, best, best)
	})
	across(VMAXPD, best)
	// The low half of a lane holds the greatest index, and the high half the complement of the least.
	ends := zeros(1)[0]
	pass("equal", func(values, indices, skipped VecVirtual) {
		VCMPPD(Imm(notLess), best, values, values)
		both := apply(three(VPXOR), each(0xFFFFFFFF<<32), apply(VPSHUFD, Imm(0b10_10_00_00), indices))
		VPMAXUD(apply(three(VPAND), both, apply(three(VPANDN), values, skipped)), ends, ends)
	})
	across(VPMAXUD, ends)
	first, last := GP32(), GP32()
	VMOVD(ends.AsX(), last)
	VPEXTRD(Imm(1), ends.AsX(), first)
	NOTL(first)
	Store(first, Return("first"))
	Store(last, Return("last"))
	end()
}
